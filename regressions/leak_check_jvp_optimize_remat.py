# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
# rewrites = ["no optimize_remat"]
#
# [[affected]]
# first = "0.7.0"
# signature = "Exception: Leaked trace DynamicJaxprTrace"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|vjp > custom_vjp"
# traits = ["jax_check_tracer_leaks=True", "optimize_remat"]
# signature = '^Exception: Leaked trace'
# ///
"""The leak checker reports a leak in jit of jvp of grad of a custom_vjp with optimize_remat.

`_remat_opt_jvp` stores a thunk in the jaxpr, and that closes over the primals only to count them.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_check_tracer_leaks", True)
sine = jax.custom_vjp(lambda x: jnp.sin(x))
sine.defvjp(lambda x: (jnp.sin(x), jnp.cos(x)), lambda slope, ct: (slope * ct,), optimize_remat=True)
curvature = jax.jit(lambda x: jax.jvp(jax.grad(sine), (x,), (1.0,))[1])
np.testing.assert_allclose(curvature(1.0), -np.sin(1.0), rtol=1e-6)
