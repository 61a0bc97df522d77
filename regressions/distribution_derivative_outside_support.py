# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.beta.sf", "jax.scipy.stats.chi2.cdf", "jax.scipy.stats.expon.cdf", "jax.scipy.stats.gamma.cdf", "jax.scipy.stats.gamma.logsf", "jax.scipy.stats.gamma.sf"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.chi2.logcdf", "jax.scipy.stats.gamma.logcdf"]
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
