# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.10.2"
# signature = "NotImplementedError: for transpose support, subclass"
#
# [[pattern]]
# nesting = "checkpoint"
# traits = ["jax_remat3=True"]
# signature = '^NotImplementedError: for transpose support'
#
# [[patch]]
# module = "jax._src.hijax"
# old = '''
# cts = tree_unflatten(_prim.out_tree, cts_flat)
# primals = tree_unflatten(_prim.in_tree, primals_flat)'''
# new = '''
# if type(_prim).__name__ == "RematTraced":
#   jaxpr = getattr(_prim.jaxpr, "jaxpr", _prim.jaxpr)
#   return ad.backward_pass3(jaxpr, False, _prim.jaxpr.consts, primals_flat, cts_flat)
# cts = tree_unflatten(_prim.out_tree, cts_flat)
# primals = tree_unflatten(_prim.in_tree, primals_flat)'''
# ///
"""With jax_remat3, linear_transpose of a checkpoint raises.

The new primitive has rules for derivatives, and none for being transposed as it stands.
"""
import jax
import numpy as np

jax.config.update("jax_remat3", True)
transposed = jax.linear_transpose(jax.checkpoint(lambda x: 2 * x), 1.0)
np.testing.assert_allclose(transposed(1.0), [2.0])
