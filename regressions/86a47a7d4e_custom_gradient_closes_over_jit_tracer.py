# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/commit/86a47a7d4e"
# kind = "limitation"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.4.4"
# fixed = "0.4.36"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.7.2"
# signature = "TypeError: Argument 'v' of shape"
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
"""grad of a jitted function with a custom_gradient inside that closes over an undifferentiated jit
tracer: the tracer leaks.
https://github.com/jax-ml/jax/commit/86a47a7d4e (a fix that 5ccfc8d716 reverted before any release)
"""
import jax
import numpy as np


@jax.jit
def model(v, gain):
    gain = gain + 1

    @jax.custom_gradient
    def amplify(u):
        return gain * u, lambda ct: (ct * gain * 10,)

    return amplify(v)


np.testing.assert_allclose(jax.grad(model)(0.5, 3.0), 40)
