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
# signature = "ShardingTypeError: All operands should have the same sharding"
#
# [[pattern]]
# nesting = "vmap"
# signature = '\[lax.py:_stack_sharding_rule'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "return stack_p.bind(*operands, axis=axis + 1), 0"
# new = '''from jax.sharding import reshard
# mapped = next(typeof(x).sharding for x, dim in zip(operands, batch_dims) if dim is not None)
# return stack_p.bind(*(reshard(x, mapped) for x in operands), axis=axis + 1), 0'''
# ///
"""A vmap over an explicitly sharded axis cannot stack a mapped array with one that is not mapped. jnp.select
does that with its default.

The batching rule broadcasts the other array, and leaves the new axis unsharded.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
rows = jax.device_put(jnp.zeros((2, 1)), P("x"))

pairs = jax.vmap(lambda row: jnp.stack([row, jnp.ones(1)]))(rows)
np.testing.assert_allclose(pairs, [[[0], [1]], [[0], [1]]])
