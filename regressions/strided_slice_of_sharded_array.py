# /// transfuzz
# format = 2
# title = "A strided slice of a sharded array takes the wrong element"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# traits = ["block"]
# signature = '^wrong value'
#
# [[pattern]]
# traits = ["slice"]
# signature = '^wrong value'
# ///
"""A slice with a stride, along an axis that is sharded on an automatic mesh, gives another element."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))
x = jax.device_put(jnp.array([[2.0, 3.0], [0.0, -1.0]]), NamedSharding(mesh, P(None, "x")))
np.testing.assert_array_equal(lax.slice(x, (1, 1), (2, 2), (1, 3)), [[-1]])
