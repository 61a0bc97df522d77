# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.checkify.index_checks"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: too many values to unpack"
#
# [[pattern]]
# nesting = "checkify"
# signature = '\[checkify.py:remat_error_check'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "checked_jaxpr, () = checked_jaxpr_, checked_jaxpr_.consts"
# new = '''checked_jaxpr = checked_jaxpr_
# if checked_jaxpr.consts:
#   return tree_unflatten(out_tree, core.jaxpr_as_fun(checked_jaxpr)(*new_vals_in))'''
# ///
"""checkify with index_checks raises for a checkpoint that indexes with an array.

The check brings constants, and the rule for checkpoint unpacks them into an empty tuple.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify

lookup = jax.checkpoint(lambda table, ids: table[ids])
error, rows = checkify.checkify(lookup, checkify.index_checks)(jnp.eye(2), jnp.array([1]))

np.testing.assert_allclose(rows, [[0, 1]])
