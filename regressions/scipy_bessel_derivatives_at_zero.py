# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no zeros"]
#
# [[affected]]
# fixed = "0.11.2"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["i0"]
# signature = '^wrong value, also as Python loops'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# traits = ["i1"]
# signature = '^wrong value, also as Python loops'
# ///
"""jax.scipy.special.i0 has a slope of 1 at zero, and i1 a second derivative that is not zero.

Both multiply by exp(abs(x)), and abs has the slope 1 there.
"""
import jax
import numpy as np
from jax.scipy import special

np.testing.assert_allclose(jax.grad(special.i0)(0.0), 0, atol=1e-6)
np.testing.assert_allclose(jax.grad(jax.grad(special.i1))(0.0), 0, atol=1e-6)
