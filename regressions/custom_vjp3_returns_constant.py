# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.0"
# signature = "object has no attribute 'val'"
#
# [[pattern]]
# nesting = "custom_vjp|hi_primitive"
# signature = "object has no attribute 'val' \\[partial_eval.py:lower_jaxpr"
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "foreach(env.setdefault, eqn.outvars, outs)"
# new = "foreach(env.setdefault, eqn.outvars, map(lambda v, x, stage=trace.to_jaxpr_tracer, src=src: x if v.aval.is_high else stage(x, src), eqn.outvars, outs))"
# ///
"""With jax_custom_vjp3, jit raises if a custom_vjp returns a constant that a later op uses.

lower_jaxpr takes each output of an expanded hijax primitive for a tracer.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_custom_vjp3", True)
constant = jnp.array(0.5)
f = jax.custom_vjp(lambda x: constant)
f.defvjp(lambda x: (f(x), None), lambda _, ct: (jnp.zeros(()),))
np.testing.assert_allclose(jax.jit(lambda x: 2 * f(x))(1.0), 1)
