# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.2"
# fixed = "0.12.0"
# signature = "crash: SIGSEGV"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["set_slice"]
# signature = '^crash: SIGSEGV'
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["add_to_slice"]
# signature = '^crash: SIGSEGV'
#
# [[patch]]
# module = "jax._src.ops.scatter"
# old = '''
# if indexer.scalar_bool_dims:
# x = lax.expand_dims(x, indexer.scalar_bool_dims)'''
# new = '''
# is_whole = x.shape == y.shape and not indexer.gather_indices.size
# if is_whole and scatter_op in (slicing.scatter, slicing.scatter_add):
#   return lax._convert_element_type(y if scatter_op is slicing.scatter else x + y, dtype, weak_type)
# if indexer.scalar_bool_dims:
#   x = lax.expand_dims(x, indexer.scalar_bool_dims)'''
# ///
"""XLA crashes as it compiles an update of a whole array, in a shard_map outside jit."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import P

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

replaced = jax.shard_map(lambda x, y: x.at[:2].set(y), mesh=mesh, in_specs=P(), out_specs=P())
np.testing.assert_allclose(replaced(jnp.zeros(1), jnp.ones(1)), [1])
