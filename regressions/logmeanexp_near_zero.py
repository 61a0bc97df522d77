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
# ops = ["jax.nn.logmeanexp"]
# points = ["x*1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""logmeanexp of tiny numbers loses its digits in float32, since it subtracts log(n) from logsumexp."""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array([[0.6, -0.26, -1.6], [-1.53, -1.09, -1.17], [-0.74, -1.28, -2.25]], "float32")
at = jnp.array(1e-07, "float32")
f = lambda x: jax.nn.logmeanexp(x, 0)
along = lambda at: f(at * x)
result = along(at)

np.testing.assert_allclose(result[1].item(), -8.766666681e-08, rtol=0, atol=1.67e-08)
