# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.9.1"
#
# [[affected]]
# first = "0.9.2"
# signature = "AssertionError: non-canonical constant of type float"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > custom_vjp"
# traits = ["jax_custom_vjp3=True"]
# signature = 'non-canonical constant of type'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > custom_jvp"
# traits = ["jax_custom_jvp3=True"]
# signature = 'non-canonical constant of type'
#
# [[patch]]
# module = "jax._src.interpreters.ad"
# old = "all_fwd_outs = map(partial(fwd_trace.to_jaxpr_tracer,"
# new = '''
# from jax._src.dtypes import canonicalize_value
# all_fwd_outs = map(canonicalize_value, all_fwd_outs)
# all_fwd_outs = map(partial(fwd_trace.to_jaxpr_tracer,'''
#
# [[patch]]
# module = "jax._src.interpreters.ad"
# old = "primals_and_residuals = map(partial(primal_trace.to_jaxpr_tracer,"
# new = '''
# from jax._src.dtypes import canonicalize_value
# primals_and_residuals = map(canonicalize_value, primals_and_residuals)
# primals_and_residuals = map(partial(primal_trace.to_jaxpr_tracer,'''
# ///
"""With jax_custom_vjp3, grad of a jit fails an assertion if fwd returns a Python scalar.

The new implementation hands on the outputs of fwd as they are, and `_linearize_jaxpr` stages them as
constants, which must be converted by then. Without the flag it works. jax_custom_jvp3 has the same fault.
"""
import jax
import numpy as np

jax.config.update("jax_custom_vjp3", True)
step = jax.custom_vjp(lambda x: 1.0)
step.defvjp(lambda x: (1.0, None), lambda _, ct: (ct,))
np.testing.assert_allclose(jax.grad(jax.jit(step))(0.5), 1.0)
