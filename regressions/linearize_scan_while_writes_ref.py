# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.12.2"
# signature = "ValueError: `JaxprInputEffect`"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > new_ref > while_loop"
# signature = 'Fake. object has no attribute|JaxprInputEffect|empty_like_aval'
#
# [[patch]]
# module = "jax._src.interpreters.ad"
# old = "fallback = partial(fallback_linearize_rule, primitive)"
# new = '''
# is_ref = [isinstance(typeof(x), AbstractRef) for x in primals_in]
# if primitive.name == "while" and any(is_ref):
#   from jax._src.state.discharge import discharge_state
#   loop = lu.wrap_init(partial(primitive.bind, **params), debug_info=params["body_jaxpr"].debug_info.with_unknown_names())
#   staged, _, _ = pe.trace_to_jaxpr_dynamic(loop, map(typeof, primals_in))
#   with core.set_current_trace(self):
#     outs = core.jaxpr_as_fun(discharge_state(staged))(*[x[...] if ref else x for x, ref in zip(tracers, is_ref)])
#     for ref, value in zip([x for x, ref in zip(tracers, is_ref) if ref], outs[len(staged.outvars):]):
#       ref[...] = value
#   return outs[:len(staged.outvars)]
# fallback = partial(fallback_linearize_rule, primitive)'''
# ///
"""linearize of a scan whose body makes a ref and writes it in a while_loop raises.

The whole while_loop is left for the tangent pass, and the primal ref goes there as a residual, which the
scan stacks as if it were an array.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def step(x, _):
    rounds = jax.new_ref(jnp.zeros(()))

    def count(i):
        rounds[...] += 1.0
        return i + 1

    lax.while_loop(lambda i: i < 3, count, 0)
    return x * rounds[...], None


@jax.jit
def slope(x):
    _, push = jax.linearize(lambda v: lax.scan(step, v, None, length=2)[0], x)
    return push(1.0)


np.testing.assert_allclose(slope(1.0), 9.0)
