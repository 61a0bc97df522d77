# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/40629"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["no tiny numbers"]
#
# [[affected]]
# first = "0.2.19"
# fixed = "0.11.2"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["sinc"]
# signature = '^wrong value, also'
# ///
"""Next to zero the derivative of jnp.sinc is cancellation noise of order 1, although
the true slope, -pi*pi*x/3, is tiny.

https://github.com/jax-ml/jax/issues/40629
"""
import jax
import jax.numpy as jnp
import numpy as np

near = np.array([3e-8, -6e-8, 1.2e-7, 7e-7, 1e-6], np.float32)
slope = jax.jvp(jnp.sinc, (near,), (np.ones_like(near),))[1]
np.testing.assert_allclose(slope, -np.pi ** 2 * near / 3, atol=1e-3)
