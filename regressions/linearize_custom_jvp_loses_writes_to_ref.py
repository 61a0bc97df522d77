# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.7.2"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > custom_jvp|custom_linear_solve > new_ref"
# signature = '^wrong value'
#
# [[pattern]]
# nesting = "custom_jvp|custom_linear_solve|while_loop > new_ref"
# signature = '_check_(no|for)_returned_refs|no attribute .?(ref|nospec|arg_names)|Attempting to pass a Ref|JaxprInputEffect|empty_like_aval|returned a ref'
#
# [[pattern]]
# nesting = "new_ref"
# traits = ["jax_use_direct_linearize=False"]
# signature = '^wrong value|_check_(no|for)_returned_refs|no attribute .?(ref|nospec|arg_names)|Attempting to pass a Ref|JaxprInputEffect|empty_like_aval|returned a ref'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "primal_out = core.ref_p.bind(init_val,"
# new = '''
# from jax import named_scope
# primal_out = named_scope("primal_ref")(core.ref_p.bind)(init_val,'''
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "return primal_out, core.ref_p.bind("
# new = 'return primal_out, named_scope("tangent_ref")(core.ref_p.bind)('
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "tangent_out = core.ref_p.bind(zero,"
# new = 'tangent_out = named_scope("tangent_ref")(core.ref_p.bind)(zero,'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "tangent_out = core.ref_p.bind(init_dot,"
# new = 'tangent_out = named_scope("tangent_ref")(core.ref_p.bind)(init_dot,'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "if all(c is not None for c in consts):"
# new = '''
# scopes = str(source_info_util.current_name_stack())
# is_tangent_ref = primitive is core.ref_p and scopes.rfind("tangent_ref") > scopes.rfind("primal_ref")
# if all(c is not None for c in consts) and not is_tangent_ref:'''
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
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = '''
# f = core.jaxpr_as_fun(jaxpr)
# cell = []'''
# new = '''
# from jax._src.state.discharge import discharge_state
# if core.internal_mutable_array_effect in jaxpr.effects and not jaxpr.is_high:
#   jaxpr = discharge_state(jaxpr, should_discharge=False)
# f = core.jaxpr_as_fun(jaxpr)
# cell = []'''
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = '''
# f = lu.wrap_init(core.jaxpr_as_fun(jaxpr), debug_info=jaxpr.jaxpr.debug_info)
# cell = []'''
# new = '''
# from jax._src.state.discharge import discharge_state
# if core.internal_mutable_array_effect in jaxpr.effects and not jaxpr.is_high:
#   jaxpr = discharge_state(jaxpr, should_discharge=False)
# f = lu.wrap_init(core.jaxpr_as_fun(jaxpr), debug_info=jaxpr.jaxpr.debug_info)
# cell = []'''
# ///
"""linearize of a custom_jvp whose rule differentiates a function with an inner ref gives a tangent of zero.

The tangent ref starts from zeros, so partial evaluation takes it for known and reads it at once, before the
writes of unknown tangents, which it stages. Reverse mode raises instead, since that ref is then no
accumulator, and so does control flow or a shard_map, which takes it for a residual. The JVP rule of
custom_linear_solve is split in the same way.
"""
import jax
import jax.numpy as jnp
import numpy as np


def double(x):
    total = jax.new_ref(jnp.zeros(()))
    jax.ref.addupdate(total, ..., 2 * x)
    return total[...]


wrapped = jax.custom_jvp(double)
wrapped.defjvp(lambda primals, tangents: jax.jvp(double, primals, tangents))
_, push = jax.linearize(wrapped, 1.0)
np.testing.assert_allclose(push(1.0), 2.0)
