# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/issues/21900"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.special.betainc"]
# points = ["u=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.special.betaincinv"]
# points = ["q=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# ops = ["lax.betainc"]
# points = ["q*1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.beta.cdf"]
# points = ["q=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""With a tiny or a huge parameter, betainc and betaincinv lose their digits in float32."""
import jax
import jax.numpy as jnp
import numpy as np

p = jnp.array(2.41, "float32")
u = jnp.array(0.86, "float32")
q = jnp.array(10000000000.0, "float32")
f = lambda p, q, u: jax.scipy.special.betaincinv(p, q, u)
along = lambda q: f(p, q, u)
result = along(q)

np.testing.assert_allclose(result.item(), 4.031568556e-10, rtol=0, atol=4.03e-11)
