# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/37635"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.26"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["digamma"]
# signature = '^wrong value, also as Python loops'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["gammaln"]
# signature = '^wrong value, also as Python loops'
# ///
"""The derivatives of digamma and gammaln are wrong below about -8, where XLA's series for polygamma diverges.
https://github.com/jax-ml/jax/issues/37635
"""
import jax
import numpy as np
from jax.scipy import special

np.testing.assert_allclose(jax.grad(special.digamma)(-12.5), 9.79272, rtol=1e-3)
