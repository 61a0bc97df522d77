# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# first = "0.12.1"
# signature = "ValueError: Expected cotangent type"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["scatter_add"]
# signature = '^ValueError: Expected cotangent type'
# ///
"""The gradient of `x.at[i].add(y, out_sharding=...)` by x raises if the result is sharded otherwise than x.

The transpose rule gives x the cotangent of the result, with the sharding of that.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

def loss(x):
    return x.at[jnp.array([1])].add(1.0, out_sharding=P("x")).sum()

np.testing.assert_allclose(jax.grad(loss)(jnp.ones(2)), [1, 1])
