# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/40315"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.2.19"
# signature = "AssertionError: Not equal to tolerance"
#
# [[affected]]
# first = "0.7.0"
# fixed = "0.11.2"
# signature = "AssertionError: Not equal to tolerance"
# ///
"""With tanh saturated, grad of grad loses the whole second derivative to rounding,
while forward over forward is exact.

https://github.com/jax-ml/jax/issues/40315
"""
import jax
import jax.numpy as jnp
import numpy as np


def bowl(t):
    z = 1e4 * -t
    return jnp.tanh(z) * z * z  # -1e8 * t * t around t = 1

np.testing.assert_allclose(jax.grad(jax.grad(bowl))(1.0), -2e8, rtol=1e-2)
