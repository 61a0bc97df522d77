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
# ops = ["jax.scipy.special.comb"]
# points = ["p=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""comb of a large number is 1 in float32, since its three log-gammas cancel."""
import jax
import jax.numpy as jnp
import numpy as np

u = jnp.array(0.44, "float32")
p = jnp.array(10000000000.0, "float32")
f = lambda p, u: jax.scipy.special.comb(4 + p, u)
along = lambda p: f(p, u)
result = along(p)

np.testing.assert_allclose(result.item(), 28357.1002, rtol=0, atol=2.84e+03)
