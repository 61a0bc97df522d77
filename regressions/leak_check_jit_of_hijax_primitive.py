# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.1"
# signature = "Leaked trace"
#
# [[pattern]]
# nesting = "hi_primitive"
# traits = ["jax_check_tracer_leaks=True"]
# signature = '^Exception: Leaked trace DynamicJaxprTrace'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "del trace, env, out_tracers, out_mut, tracer, read, outs, invals, eqns"
# new = "t = maybe_invals = None; del trace, env, out_tracers, out_mut, tracer, read, outs, invals, eqns"
# ///
"""The leak checker reports a tracer of JAX's own if an op under jit takes the output of a hijax primitive.

lower_jaxpr still holds that output when it checks. With jax_custom_vjp3, a custom_vjp is such a primitive.
On Python 3.11, if the output is the last operand, the checker raises IndexError as it writes its message.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_custom_vjp3", True)
f = jax.custom_vjp(jnp.sin)
f.defvjp(lambda x: (f(x), x), lambda x, ct: (ct * jnp.cos(x),))
with jax.checking_leaks():
    np.testing.assert_allclose(jax.jit(lambda x: f(x) + x)(0.0), 0)
