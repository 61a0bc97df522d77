# /// transfuzz
# format = 2
# title = "`dynamic_slice` with a sharded result does not clamp its start"
# source = "https://github.com/openxla/xla/issues/49122"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# fixed = "0.12.0"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# traits = ["dynamic_block"]
# signature = '^wrong value'
#
# [[pattern]]
# traits = ["dynamic_slice"]
# signature = '^wrong value'
# ///
"""A start that is out of range has to be clamped. If the result is sharded, each device clamps its own part."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))
x = jnp.array([4.0, 0.0, 3.0, 2.0, 0.0])


@jax.jit
def f(start):
    return lax.with_sharding_constraint(lax.dynamic_slice_in_dim(x, start, 4), NamedSharding(mesh, P("x")))


np.testing.assert_array_equal(f(2), [0, 3, 2, 0])
