# /// transfuzz
# format = 2
# title = "jnp.array of a constant in a custom_jvp rule is a tracer under grad: TracerBoolConversionError without jit"
# source = "found by transfuzz"
# culprit = "92faff137ef965a73882fb034beae442aeef7912"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.10.1"
# signature = "TracerBoolConversionError"
#
# [[works]]
# old = "jnp.array(False)"
# new = "np.array(False)"
#
# [[pattern]]
# nesting = "grad|vjp|linearize > custom_jvp > cond"
# signature = '^TracerBoolConversionError'
#
# [[pattern]]
# nesting = "grad|vjp|linearize > custom_jvp > fori_loop"
# signature = '^ValueError: Reverse-mode differentiation does not work|Can only use `unroll`'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "def stage_value(self, val): return self.to_jaxpr_tracer(val)"
# new = '''
# def stage_value(self, val):
#   return val if isinstance(val, JaxprTracer) else self.parent_trace.stage_value(val)'''
# ///
"""Python control flow in a custom_jvp rule raises under a grad with no jit, if it tests a constant made there.

The rule is linearized by partial evaluation, whose `stage_value` wraps the constant in a tracer, although
it is known. jvp works, and so does a predicate computed from the primals.
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_jvp
def identity(x):
    return x


@identity.defjvp
def identity_jvp(primals, tangents):
    clip = jnp.array(False)
    return primals[0], 0 * tangents[0] if clip else tangents[0]


np.testing.assert_allclose(jax.grad(identity)(0.5), 1.0)
