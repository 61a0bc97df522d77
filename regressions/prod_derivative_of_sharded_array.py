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
# signature = "ShardingTypeError: slicing on sharded dims where out dim"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["prod"]
# signature = '^ShardingTypeError: (slicing on sharded dims|This reshape is not supported|mul got incompatible)'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["call on a mesh"]
# signature = '^ShardingTypeError: (slicing on sharded dims|This reshape is not supported)'
# ///
"""The derivative of prod raises if its operand is explicitly sharded along an axis that it does not reduce.

_reduce_jvp transposes the operand with the `dimensions` of a reshape, which the sharding rule of reshape
ignores. So it refuses the reshape, or leaves the sharding on the axis that is then halved.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(jnp.array([[1.0, 2.0], [3.0, 4.0]]), P("x"))
np.testing.assert_allclose(jax.grad(lambda x: jnp.prod(x, axis=1).sum())(x), [[2, 1], [4, 3]])
