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
# signature = "ShardingTypeError: padding on sharded dims where out dim"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["window_sum"]
# signature = '^ShardingTypeError: padding on sharded dims'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["window_sum"]
# signature = '^ValueError: Expected cotangent type'
# ///
"""The gradient of sum or average pooling raises along an explicitly sharded axis, though the pooling itself
works.

The transpose pads the cotangent to a length that the devices do not divide. If the pooling leaves one element, which
is replicated, the cotangent stays replicated.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.ones(4), P("x"))

def pooled(x):
    return lax.reduce_window(x, 0.0, lax.add, (2,), (2,), "VALID")

np.testing.assert_allclose(pooled(x), [2, 2])
np.testing.assert_allclose(jax.grad(lambda x: pooled(x).sum())(x), [1, 1, 1, 1])
