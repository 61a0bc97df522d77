# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/9073"
# kind = "bug"
# measured_from = "0.2.28"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.28"
# signature = "ValueError: scan got no values to scan over and `length` not provided"
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# traits = ["sequential_vmap"]
# signature = 'scan got no values to scan over'
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "mapped_args, bcast_args = tree_split(in_batched, list(args))"
# new = '''
# if not any(tree_util.tree_leaves(in_batched)):
#   out = f.fun(*args)
#   return out, tree_map(lambda _: False, out)
# mapped_args, bcast_args = tree_split(in_batched, list(args))'''
# ///
"""jacfwd of a sequential_vmap (custom_vmap) function. Only the tangent is batched, so JAX calls the
batching rule with nothing batched and its lax.map has nothing to scan over.
custom_vmap is tracked in https://github.com/jax-ml/jax/issues/9073
"""
import jax
import jax.numpy as jnp
import numpy as np

cube = jax.custom_batching.sequential_vmap(lambda v: v ** 3)
np.testing.assert_allclose(jax.jacfwd(cube)(jnp.array([1.0, 2.0])), [[3, 0], [0, 12]])
