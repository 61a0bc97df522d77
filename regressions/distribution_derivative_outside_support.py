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
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.beta.sf"]
# points = ["x=-100.37", "x=-100000.37", "x=-20.37", "x=100.37", "x=100000.37", "x=1e+10", "x=20.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.beta.logsf", "jax.scipy.stats.chi2.cdf", "jax.scipy.stats.chi2.logsf", "jax.scipy.stats.chi2.sf", "jax.scipy.stats.gamma.cdf", "jax.scipy.stats.gamma.sf"]
# points = ["x=-100.37", "x=-100000.37", "x=-20.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf"]
# points = ["p=100.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.expon.cdf"]
# points = ["x=-100000.37"]
# signature = '^not finite in \S+ at a large number$'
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
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.expon.cdf"]
# points = ["x=-100.37"]
# signature = '^not finite in \S+ at a large number$'
# ///
"""Outside the support, the derivatives of expon.cdf and beta.sf are NaN: it leaks from the branch not taken."""
import jax
import jax.numpy as jnp
import numpy as np

p = jnp.array(1.53, "float32")
x = jnp.array(-100000.37, "float32")
f = lambda x, p: jax.scipy.stats.expon.cdf(x, -3, p)
along = lambda x: f(x, p)
gradient = jax.grad(along)
result = gradient(x)

np.testing.assert_allclose(result.item(), 0, rtol=0, atol=1.19e-05)
