# /// transfuzz
# format = 1
# source = "found by experiment"
# kind = "limitation"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.4.36"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.7.2"
# signature = "TypeError: Argument 'x' of shape"
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
# ///
"""A custom_vjp inside scan closes over a value that jit traces and nothing differentiates."""
import jax
import numpy as np


@jax.jit
def loop(x, c):
    @jax.custom_vjp
    def scale(y):
        return y * c
    scale.defvjp(lambda y: (y * c, None), lambda _, ct: (ct * c,))
    return jax.lax.scan(lambda y, _: (scale(y), None), x, None, length=2)[0]

np.testing.assert_allclose(jax.grad(loop)(1.0, 3.0), 9.0)
