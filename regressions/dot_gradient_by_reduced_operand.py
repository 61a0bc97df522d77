# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# signature = "ShardingTypeError: out_sharding's unreduced axes should be equal to the contracting specs"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '\[lax.py:_dot_general_unreduced_rule'
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# traits = ["dot"]
# signature = '^ValueError: Expected cotangent type'
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# traits = ["einsum"]
# signature = '^ValueError: Expected cotangent type'
# ///
"""grad of a dot by a reduced operand raises if the other operand is replicated.

The transpose asks dot_general for an unreduced result, which that gives only where it contracts a
sharded axis.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

w = jax.device_put(jnp.ones(2), P(reduced={"x"}))
slope = jax.grad(lambda w: jnp.dot(w, jnp.array([3.0, 4.0])))(w)
np.testing.assert_allclose(reshard(slope, P()), [3, 4])
