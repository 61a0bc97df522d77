# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/pull/13837"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.7.2"
# signature = "NotImplementedError: No state discharge rule implemented for primitive: custom_jvp_call"
#
# [[pattern]]
# nesting = "custom_jvp|custom_linear_solve|custom_vjp > new_ref"
# signature = '^NotImplementedError: No state discharge rule implemented'
#
# [[pattern]]
# nesting = "custom_jvp|custom_linear_solve|custom_vjp > with_refs"
# signature = '^NotImplementedError: No state discharge rule implemented'
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = "if eqn.primitive in _discharge_rules:"
# new = '''
# if eqn.primitive.name in ("custom_jvp_call", "remat_opt", "custom_linear_solve"):
#   def rule(*args, call_jaxpr=None, fwd_jaxpr=None, jaxprs=None, const_lengths=None, **_):
#     args = args[len(args) - len(eqn.invars):]
#     if jaxprs:
#       args = args[sum(const_lengths[:2]):sum(const_lengths[:3])] + args[sum(const_lengths):]
#     inner = jaxprs.solve if jaxprs else call_jaxpr or fwd_jaxpr
#     pure = discharge_state(pe.lower_jaxpr2(inner) if inner.is_high else inner)
#     return [None] * len(eqn.invars), core.jaxpr_as_fun(pure)(*args)
# elif eqn.primitive in _discharge_rules:'''
# ///
"""jit of a custom_jvp that makes a ref of its own raises, though the function is pure.

custom_jvp_call has no discharge rule; the pull request that adds one is open. custom_linear_solve and the
primitive behind optimize_remat have none either.
https://github.com/jax-ml/jax/pull/13837
"""
import jax
import numpy as np


@jax.custom_jvp
def double(x):
    ref = jax.new_ref(x)
    ref[...] += x
    return ref[...]


double.defjvp(lambda primals, tangents: (double(*primals), 2 * tangents[0]))
np.testing.assert_allclose(jax.jit(double)(1.0), 2.0)
