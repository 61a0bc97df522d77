# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "during abstractification is no longer supported"
#
# [[pattern]]
# nesting = "new_ref > vmap > scan"
# signature = '^ValueError: Triggering \[core.py:bind'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "new_args = new_consts + new_init + new_xs outs = scan_p.bind( *new_args, reverse=reverse, length=length, jaxpr=jaxpr_batched,"
# new = '''views = {i: list(consts)[i] for i, x in enumerate(new_consts) if type(x).__name__ == "TransformedRef"}
# for i in views:
#   new_consts[i] = core.new_ref(batching.moveaxis(views[i][...], list(consts_bdims)[i], 0))
# outs = scan_p.bind(*new_consts, *new_init, *new_xs, reverse=reverse, length=length, jaxpr=jaxpr_batched,'''
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "ys_bdims = [1 if b else None for b in ys_batched]"
# new = '''ys_bdims = [1 if b else None for b in ys_batched]
# for i in views:
#   views[i][...] = batching.moveaxis(new_consts[i][...], 0, list(consts_bdims)[i])'''
# ///
"""A scan cannot close over a ref that a vmap maps along any axis but the first.

The batching rule moves that axis to the front, which makes a view of the ref, and a view is no operand.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def read(column):
    return lax.scan(lambda *_: (None, column[...]), None, length=1)[1][0]

x = jnp.arange(4.0).reshape(2, 2)
np.testing.assert_allclose(jax.jit(lambda: jax.vmap(read, in_axes=1)(jax.new_ref(x)))(), x.T)
