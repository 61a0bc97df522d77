# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.26"
# signature = "AssertionError: Not equal to tolerance"
# ///
"""The derivative of gennorm.cdf is NaN at the centre of the distribution, where it should be the density.

The cdf is written in abs(x) ** beta, so the chain rule multiplies the infinite slope of gammainc by zero.
No report found.
"""
import jax
import numpy as np
from jax.scipy import stats

np.testing.assert_allclose(jax.grad(stats.gennorm.cdf)(0.0, 2.0), stats.gennorm.pdf(0.0, 2.0), rtol=1e-5)
