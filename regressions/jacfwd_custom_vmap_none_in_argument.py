# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.custom_batching.custom_vmap"]
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.26"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# signature = '^AssertionError \[custom_batching.py:jvp_of_rule_rule'
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "assert tree_ps_ts == tree_ps_ts2"
# new = '''
# ps, ts = map(tree_util.tree_leaves, in_batched)
# flat_extra_batched_ps_ts = [0 if own and not other else None for own, other in zip(ps + ts, ts + ps)]'''
# ///
"""jacfwd of a custom_vmap that has a None among its arguments fails an assertion.

`custom_vmap_jvp` writes None for an axis that is not mapped, and flattens with None as a leaf. So the None of
the argument becomes a leaf too, and the two trees differ.
"""
import jax
import jax.custom_batching
import jax.numpy as jnp
import numpy as np


@jax.custom_batching.custom_vmap
def sine(x, unused):
    return jnp.sin(x)


sine.def_vmap(lambda size, batched, x, unused: (jnp.sin(x), batched[0]))
np.testing.assert_allclose(jax.jacfwd(sine)(jnp.zeros(2), None), np.eye(2))
