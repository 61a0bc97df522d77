# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logcdf", "jax.scipy.stats.betabinom.logpmf"]
# points = ["p=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logcdf"]
# points = ["q=100.37", "q=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logsf"]
# points = ["p=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logsf"]
# points = ["q=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.betabinom.logpmf"]
# points = ["q=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.betabinom.pmf"]
# points = ["q=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logcdf"]
# points = ["p=100.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logcdf"]
# points = ["q=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.logsf"]
# points = ["p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""Where a probability is all but 1, logcdf and logsf of the beta distribution and logpmf of the beta-binomial
lose their digits in float32.
"""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(0.95, "float32")
q = jnp.array(2.16, "float32")
p = jnp.array(1e-07, "float32")
f = lambda x, p, q: jax.scipy.stats.beta.logcdf(x, p, q, -3, 6)
along = lambda p: f(x, p, q)
result = along(p)

np.testing.assert_allclose(result.item(), -5.996883578e-09, rtol=0, atol=6e-10)
