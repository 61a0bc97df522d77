# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref", "jax._src.api.VJP.with_refs"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "with_refs"
# signature = '^wrong value|donate the same buffer twice|Attempt to use a buffer that was previously donated'
#
# [[patch]]
# module = "jax._src.interpreters.ad"
# old = "rule = fancy_transposes[eqn.primitive]"
# new = '''def rule(cts, *args, **params):
#   is_repeated = lambda i: isinstance(args[i], RefAccum) and any(args[i] is x for x in args[:i])
#   apart = {i: ValAccum(args[i].aval) for i in range(len(args)) if is_repeated(i)}
#   result = fancy_transposes[eqn.primitive](cts, *(apart.get(i, x) for i, x in enumerate(args)), **params)
#   for i, x in apart.items():
#     args[i].accum(x.freeze())
#   return result'''
# ///
"""Under jit, with_refs gives a wrong gradient, and no error, if an inner jit takes one value twice.

The transposed jit gets the same ref as two arguments, and what is added through one of them is lost.
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def slope(x):
    total = jax.new_ref(jnp.zeros(()))
    jax.vjp(lambda y: jax.jit(lambda a, b: a + 2 * b)(y, y), x)[1].with_refs(total)(jnp.ones(()))
    return total[...]

np.testing.assert_allclose(slope(jnp.ones(())), 3)
