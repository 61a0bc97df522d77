# /// transfuzz
# format = 3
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
# points = ["x=0"]
# signature = '^not finite in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gennorm.cdf"]
# points = ["x=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.stats.gennorm.cdf"]
# points = ["x=-1e-07", "x=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""The derivative of gennorm.cdf is NaN at the centre of the distribution, where it should be the density.

The cdf is written in abs(x) ** beta, so the chain rule multiplies the infinite slope of gammainc by zero.
"""
import jax
import numpy as np
from jax.scipy import stats

np.testing.assert_allclose(jax.grad(stats.gennorm.cdf)(0.0, 2.0), stats.gennorm.pdf(0.0, 2.0), rtol=1e-5)
