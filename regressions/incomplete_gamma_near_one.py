# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# ops = ["jax.scipy.special.gammaincc", "jax.scipy.stats.chi2.logcdf", "jax.scipy.stats.chi2.logsf", "jax.scipy.stats.gamma.logcdf"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf", "jax.scipy.stats.gamma.logcdf"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logsf", "jax.scipy.stats.gamma.logcdf", "jax.scipy.stats.gamma.logsf", "jax.scipy.stats.gennorm.cdf"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gamma.logsf"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logsf"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.igammac"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""Where an incomplete gamma function is all but 1, its complement and its logarithm lose their digits in
float32, and so do logcdf and logsf of the gamma and chi-squared distributions.
"""
import jax
import numpy as np

np.testing.assert_allclose(jax.scipy.stats.gamma.logcdf(30.0, 1.0), -np.exp(-30), rtol=0.01)
