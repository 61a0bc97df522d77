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
# ops = ["jax.scipy.stats.beta.pdf"]
# points = ["p=1e-07", "q=1e-07", "q=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.stats.chi2.cdf", "jax.scipy.stats.chi2.logcdf", "jax.scipy.stats.chi2.sf", "jax.scipy.stats.gamma.cdf", "jax.scipy.stats.gamma.logcdf"]
# points = ["q=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.chi2.pdf", "jax.scipy.stats.gamma.pdf"]
# points = ["p=1e-07", "p=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.chi2.sf", "jax.scipy.stats.gamma.sf"]
# points = ["p=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.stats.dirichlet.pdf"]
# points = ["p=1e-07", "w=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.t.logpdf"]
# points = ["q=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.t.pdf"]
# points = ["p=1e-37", "q=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.stats.multinomial.pmf"]
# points = ["w=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.poisson.pmf"]
# points = ["p=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""With a tiny parameter, the densities of the t and Dirichlet distributions or their derivatives overflow or
lose their digits in float32.
"""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(0.81, "float32")
p = jnp.array(1.06, "float32")
q = jnp.array(1e-30, "float32")
f = lambda x, p, q: jax.scipy.stats.t.logpdf(x, p, 0.5, q)
along = lambda q: f(x, p, q)
result = along(q)

np.testing.assert_allclose(result.item(), -71.8832422, rtol=0, atol=7.19)
