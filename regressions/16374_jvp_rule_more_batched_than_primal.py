# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/16374"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.2.8"
# rewrites = ["unmarked rules"]
#
# [[affected]]
# first = "0.4.4"
# signature = "TypeError: broadcast_in_dim broadcast_dimensions must have length equal to operand ndim"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > custom_jvp"
# traits = ["marked rule"]
# signature = '^wrong shape$|broadcast_dimensions must have length'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > checkpoint|cond|jit|scan|while_loop > custom_jvp"
# signature = '^wrong shape$|broadcast_dimensions must have length|_vjp_check_ct_avals'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > custom_jvp"
# signature = '^TypeError: broadcast_in_dim operand dimension sizes'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > checkpoint|cond|jit|scan|while_loop > custom_jvp"
# traits = ["rule scaled by an argument"]
# signature = '^wrong value$'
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
# ///
"""jvp of vmap of jit of a custom_jvp whose primal output ignores the batched argument while its tangent
depends on it: function and rule disagree about which outputs are batched.
The class that https://github.com/jax-ml/jax/commit/eb5f5b4978 attributes to jax#16374.
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_jvp
def gate(v, gain):
    return v


gate.defjvp(lambda p, t: (gate(*p), t[0] * p[1]))
gains = jnp.array([2.0, 3.0, 5.0])
run = jax.jit(lambda v: jax.vmap(gate, (None, 0))(v, gains))
out, dot = jax.jvp(run, (jnp.float32(7),), (jnp.float32(1),))
np.testing.assert_allclose([out, dot], [[7, 7, 7], [2, 3, 5]])
