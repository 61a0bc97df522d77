# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/16374"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.2.8"
#
# [[affected]]
# first = "0.2.10"
# fixed = "0.3.0"
# signature = "TypeError: select on_true and on_false must have the same shape"
#
# [[affected]]
# first = "0.3.0"
# fixed = "0.3.1"
# signature = "TypeError: map() must have at least two arguments"
#
# [[affected]]
# first = "0.3.1"
# signature = "TypeError: select cases must have the same shapes"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > cond > custom_jvp"
# signature = '^TypeError: select cases must have the same shapes'
#
# [[pattern]]
# nesting = "cond > custom_vmap"
# signature = '^AssertionError \[custom_batching.py:__call__'
#
# [[pattern]]
# nesting = "grad|vjp > vmap > cond > custom_vjp"
# signature = '^TypeError: select cases must have the same shapes'
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "jvp, out_dims2 = batch_custom_jvp_subtrace(jvp, self.tag, self.axis_data, in_dims)"
# new = '''jvp, out_dims2 = batch_custom_jvp_subtrace(jvp, self.tag, self.axis_data, in_dims)
# def batched_as_the_function(rule, *args):
#   outs = list(rule(*args))
#   try:
#     wanted = out_dims1()
#   except lu.StoreException:  # the function has not run, so the rule decides
#     return outs
#   for i, (have, want) in enumerate(zip([*out_dims2()] * 2, [*wanted] * 2)):
#     if have is not None and want is None and type(outs[i]) is not SymbolicZero:
#       outs[i] = outs[i].take(0, have)
#     elif have is not None and want is None:
#       outs[i] = SymbolicZero(core.mapped_aval(self.axis_data.size, have, outs[i].aval))
#     else:
#       outs[i] = _matchaxis_symzeros(self.axis_data, have, want, outs[i])
#   return outs
# jvp = lu.transformation2(batched_as_the_function)(jvp)'''
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "assert not any(tree_util.tree_leaves(consts_batched)), consts_batched"
# new = "pass"
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "fwd, out_dims2 = batch_subtrace(fwd, self.tag, self.axis_data, fwd_in_dims)"
# new = '''fwd, fwd_dims = batch_subtrace(fwd, self.tag, self.axis_data, fwd_in_dims)
# widened = {}
# def as_batched_as_the_function(rule, *args):
#   outs = list(rule(*args))
#   try:
#     wanted = out_dims1()
#   except lu.StoreException:
#     return outs
#   for i, want in enumerate(wanted, len(outs) - len(wanted)):
#     if want is not None and fwd_dims()[i] is None:
#       outs[i], widened[i] = matchaxis(self.axis_data, None, want, outs[i]), want
#   return outs
# fwd = lu.transformation2(as_batched_as_the_function)(fwd)
# def out_dims2():
#   return tuple(widened.get(i, dim) for i, dim in enumerate(fwd_dims()))'''
# ///
"""jvp over vmap over a cond with a mapped predicate, around a custom_jvp that closes over a plain array.

cond makes the array an operand and broadcasts it, so the function's output is batched. The rule still
sees the array itself, so its output is not. It is the mirror image of jax#16374. A custom_vmap that
closes over an array fails an assertion there, with no derivative.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

table = jnp.array([1.0, 2.0, 3.0])
lookup = jax.custom_jvp(lambda x: table)
lookup.defjvp(lambda primals, tangents: (table, jnp.zeros(3)))


def choose(x):
    return jax.vmap(lambda flag: lax.cond(flag, lookup, lambda v: v * table, x))(jnp.array([True, False]))


value, tangent = jax.jvp(choose, (2.0,), (1.0,))
np.testing.assert_allclose(value, [[1, 2, 3], [2, 4, 6]])
np.testing.assert_allclose(tangent, [[0, 0, 0], [1, 2, 3]])
