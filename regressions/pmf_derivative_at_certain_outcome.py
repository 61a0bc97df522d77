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
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.bernoulli.logpmf", "jax.scipy.stats.geom.pmf", "jax.scipy.stats.nbinom.logpmf", "jax.scipy.stats.nbinom.pmf"]
# points = ["u=1"]
# signature = '^not finite in \S+ at 1$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.bernoulli.logpmf", "jax.scipy.stats.bernoulli.pmf", "jax.scipy.stats.binom.logpmf", "jax.scipy.stats.binom.pmf"]
# points = ["u=0"]
# signature = '^not finite in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.binom.logpmf", "jax.scipy.stats.binom.pmf"]
# points = ["u=0"]
# signature = '^wrong value in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.stats.binom.pmf"]
# points = ["u=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.bernoulli.pmf"]
# points = ["u=1"]
# signature = '^not finite in \S+ at 1$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.geom.logpmf"]
# points = ["u=1"]
# signature = '^not finite in \S+ at 1$'
# ///
"""At a probability of 0 or 1, derivatives of the Bernoulli, binomial, geometric and negative binomial mass
functions are NaN or 0, though they are polynomials in it.
"""
import jax
import numpy as np

slope = jax.grad(lambda p: jax.scipy.stats.bernoulli.pmf(1, p))(1.0)
np.testing.assert_allclose(slope, 1)
