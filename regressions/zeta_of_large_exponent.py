# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/issues/3758"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# ops = ["jax.scipy.special.zeta", "lax.zeta"]
# points = ["g=100000.37", "g=1e+10"]
# signature = '^not finite in \S+ at a large number$'
# ///
"""The Hurwitz zeta function is NaN in float32 for a large exponent, where its value underflows to 0."""
import jax.numpy as jnp
import numpy as np
from jax import lax

p = jnp.array(1.31, "float32")
g = jnp.array(100000.37, "float32")
f = lambda g, p: lax.zeta(g, p)
along = lambda g: f(g, p)
result = along(g)

np.testing.assert_allclose(result.item(), 0, rtol=0, atol=1.19e-05)
