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
# fixed = "0.11.0"
# signature = "ShardingTypeError: dynamic_slice on sharded dims where out dim"
#
# [[affected]]
# first = "0.11.0"
# signature = "ShardingTypeError: dynamic_update_slice operand sharding must be equal to update sharding, got"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["dynamic_slice"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["gather"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["take"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["slice"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
# ///
"""grad of a dynamic_slice of one element of an explicitly sharded array raises.

The slice is replicated, and the transpose writes its cotangent into sharded zeros as it is.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(jnp.ones(2), P("x"))
first = lambda x: lax.dynamic_slice(x, (0,), (1,)).sum()
assert first(x) == 1
np.testing.assert_allclose(jax.grad(first)(x), [1, 0])
