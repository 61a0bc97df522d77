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
# traits = ["pad"]
# signature = '^ShardingTypeError: padding on sharded dims'
# ///
"""The gradient of a pad with interior padding raises along an explicitly sharded axis, though the pad itself works.

The transpose first takes the edges off, which leaves a length that the devices do not divide.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.ones(2), P("x"))

def spread(x):
    return lax.pad(x, 0.0, [(0, 1, 1)])

np.testing.assert_allclose(spread(x), [1, 0, 1, 0])
np.testing.assert_allclose(jax.grad(lambda x: spread(x).sum())(x), [1, 1])
