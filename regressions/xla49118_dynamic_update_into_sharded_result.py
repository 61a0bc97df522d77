# /// transfuzz
# format = 2
# title = "`dynamic_update_slice` with a sharded result does not clamp its start"
# source = "https://github.com/openxla/xla/issues/49118"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# traits = ["update_block"]
# signature = '^wrong value'
#
# [[pattern]]
# traits = ["dynamic_update_slice"]
# signature = '^wrong value'
# ///
"""A start that is out of range has to be clamped. If the result is sharded along that axis, the update is lost."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))


@jax.jit
def f():
    updated = lax.dynamic_update_slice(jnp.array([2.0, -4.0]), jnp.array([4.0]), start)
    return lax.with_sharding_constraint(updated, NamedSharding(mesh, P("x")))


start = jnp.array([2])
np.testing.assert_array_equal(f(), [2, 4])
