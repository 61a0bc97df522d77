# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# ops = ["jax.scipy.special.gammaincc", "jax.scipy.stats.gamma.sf"]
# points = ["p=1e-07", "p=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf", "jax.scipy.stats.chi2.logsf", "jax.scipy.stats.chi2.sf", "jax.scipy.stats.gamma.logcdf"]
# points = ["p=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf"]
# points = ["p=100.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logsf"]
# points = ["p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logsf"]
# points = ["p=20.37", "q=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logcdf"]
# points = ["x=100.37", "x=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logcdf"]
# points = ["p=100.37", "q=1e+10"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gamma.logsf"]
# points = ["x=-100.37", "x=-100000.37", "x=-20.37", "x=100.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logsf"]
# points = ["p=1e-07", "p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gamma.logsf"]
# points = ["p=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logsf"]
# points = ["p=20.37", "q=100000.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gennorm.cdf"]
# points = ["p=100.37", "x=-20.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gennorm.cdf"]
# points = ["p=100.37", "p=100000.37", "p=1e+10"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.igammac"]
# points = ["p=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf"]
# points = ["x=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logsf"]
# points = ["x=100.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["lax.igammac"]
# points = ["p=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf"]
# points = ["x=100.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.sf"]
# points = ["p=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logsf"]
# points = ["p=1e-37"]
# signature = '^wrong value in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gamma.logsf"]
# points = ["q=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gennorm.cdf"]
# points = ["x=-100.37"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""Where an incomplete gamma function is all but 1, its complement and its logarithm lose their digits in
float32, and so do logcdf and logsf of the gamma and chi-squared distributions.
"""
import jax
import numpy as np

np.testing.assert_allclose(jax.scipy.stats.gamma.logcdf(30.0, 1.0), -np.exp(-30), rtol=0.01)
