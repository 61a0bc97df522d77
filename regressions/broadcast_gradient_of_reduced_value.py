# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# fixed = "0.11.0"
# signature = "ValueError: Using *pspec is dangerous when PartitionSpec has non-empty"
#
# [[affected]]
# first = "0.11.0"
# fixed = "0.11.1"
# signature = "ShardingTypeError: out_sharding's unreduced axes should be in operand's specs that were summed over"
#
# [[affected]]
# first = "0.11.1"
# signature = "ShardingTypeError: out_sharding's unreduced axes should be in operand's specs that were reduce_sum"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '\[lax.py:_reduce_op_unreduced_rule'
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '\[lax.py:_reduce_op_reduced_rule'
# ///
"""The gradient of a broadcast_to of a reduced value raises if its out_sharding is replicated.

The transpose asks a sum over an axis that is not sharded for an unreduced result.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.array(1.0), P(reduced={"x"}))

slope = jax.grad(lambda x: jnp.broadcast_to(x, (2,), out_sharding=P()).sum())(x)
np.testing.assert_allclose(jax.sharding.reshard(slope, P()), 2)
