# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/issues/37635"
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
# traits = ["digamma"]
# signature = '^wrong value, also as Python loops'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["gammaln"]
# signature = '^wrong value, also as Python loops'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.digamma", "lax.digamma"]
# points = ["x=-100.37", "x=-20.37"]
# signature = '^wrong value in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.special.gammaln", "lax.lgamma"]
# points = ["x=-100.37", "x=-20.37"]
# signature = '^wrong value in \S+ at a large number$'
#
# [[patch]]
# module = "jax._src.lax.special"
# old = "return polygamma_p.bind(m, x)"
# new = '''from jax import numpy as jnp
# far = x < -4
# steps = jnp.where(far, x, 1)[..., None] + jnp.arange(64, dtype=x.dtype)
# terms = (-jnp.sign(steps)) ** (jnp.asarray(m)[..., None] + 1) * abs(steps) ** -(jnp.asarray(m)[..., None] + 1) * jnp.exp(lgamma(m + 1))[..., None]
# return polygamma_p.bind(m, jnp.where(far, x + 64, x)) + jnp.where(far, terms.sum(-1), 0)'''
# ///
"""The derivatives of digamma and gammaln are wrong below about -8, where XLA's series for polygamma diverges.
https://github.com/jax-ml/jax/issues/37635
"""
import jax
import numpy as np
from jax.scipy import special

np.testing.assert_allclose(jax.grad(special.digamma)(-12.5), 9.79272, rtol=1e-3)
