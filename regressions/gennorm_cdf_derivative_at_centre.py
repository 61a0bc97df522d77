# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gennorm.cdf"]
# signature = '^not finite in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gennorm.cdf"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""The derivative of gennorm.cdf is NaN at the centre of the distribution, where it should be the density.

The cdf is written in abs(x) ** beta, so the chain rule multiplies the infinite slope of gammainc by zero.
"""
import jax
import numpy as np
from jax.scipy import stats

np.testing.assert_allclose(jax.grad(stats.gennorm.cdf)(0.0, 2.0), stats.gennorm.pdf(0.0, 2.0), rtol=1e-5)
