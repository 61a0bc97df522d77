# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# nesting = "jit"
# traits = ["pad"]
# signature = '^wrong value'
# ///
"""Two lax.pad in a row that each crop a row give the wrong rows, and no error, if the result is sharded.

The result is as if only one of them had cropped. One pad that crops both rows is right.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import NamedSharding

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

@jax.jit
def cropped(x):
    for _ in range(2):
        x = lax.pad(x, 0.0, [(-1, 0, 0), (0, 0, 0)])
    return lax.with_sharding_constraint(x.reshape(1, 4), NamedSharding(mesh, P(None, "x")))

x = jax.device_put(jnp.arange(6.0).reshape(6, 1), NamedSharding(mesh, P()))
np.testing.assert_array_equal(cropped(x), [[2, 3, 4, 5]])
