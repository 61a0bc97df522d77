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
# ops = ["jax.scipy.stats.gaussian_kde", "jnp.cov"]
# points = ["p=1e+10"]
# signature = '^not finite in \S+ at a large number$'
# ///
"""With one huge weight, the normalisation of a weighted covariance cancels to 0 in float32, so cov and
gaussian_kde are not finite.
"""
import jax.numpy as jnp
import numpy as np


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

x = jnp.array([[-0.85, -2.06, -1.42, -1.95], [-1.61, 0.79, -1.65, 0.35]], "float32")
p = jnp.array([1.32, 2.65, 1.96, 0.65], "float32")
at = jnp.array(10000000000.0, "float32")
f = lambda x, p: jnp.cov(x, aweights=p, bias=False)
along = lambda at: f(x, with_first(p, at))
result = along(at)

np.testing.assert_allclose(result[0, 0].item(), 0.5041034463, rtol=0, atol=0.169)
