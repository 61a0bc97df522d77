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
# ops = ["jax.scipy.stats.bernoulli.logpmf", "jax.scipy.stats.geom.pmf", "jax.scipy.stats.nbinom.logpmf", "jax.scipy.stats.nbinom.pmf"]
# signature = '^not finite in \S+ at 1$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.bernoulli.pmf"]
# signature = '^not finite in \S+ at 0$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.bernoulli.ppf"]
# signature = '^wrong value in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.binom.logpmf"]
# signature = '^wrong value in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.binom.pmf"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""At a probability of 0 or 1, derivatives of the Bernoulli, binomial, geometric and negative binomial
mass functions are NaN or 0, though they are polynomials in it.
"""
import jax
import jax.numpy as jnp
import numpy as np

u = jnp.array(0.65, "float32")
v = jnp.array(0.0, "float32")
f = lambda v, u: jax.scipy.stats.bernoulli.ppf(v, u)
along = lambda v: f(v, u)
result = along(v)

np.testing.assert_allclose(result.item(), -1, rtol=0, atol=0.1)
