# /// transfuzz
# format = 2
# title = "grad of x[0] for an explicitly sharded x: ValueError: Expected cotangent type"
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# fixed = "0.11.0"
# signature = "ShardingTypeError: slicing on sharded dims where out dim"
#
# [[affected]]
# first = "0.11.0"
# signature = "ValueError: Expected cotangent type"
#
# [[works]]
# old = "jnp.ones(4), P(\"x\")"
# new = "jnp.ones(4), P()"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["slice"]
# signature = '^ValueError: Expected cotangent type'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["split"]
# signature = '^ValueError: Expected cotangent type'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["prod"]
# signature = '^ValueError: Expected cotangent type'
# ///
"""grad of `x[0]` raises if x is explicitly sharded.

The element is replicated, and the transpose of slice pads its cotangent without giving it the sharding
of x.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(jnp.ones(4), P("x"))
assert jax.jit(lambda x: x[0])(x) == 1
np.testing.assert_allclose(jax.grad(lambda x: x[0])(x), [1, 0, 0, 0])
