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
# ops = ["jax.image.scale_and_translate"]
# points = ["p*10000000", "p=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.image.scale_and_translate"]
# points = ["p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""With a tiny scale the gradient of scale_and_translate is NaN, and with a huge one pixels outside the image
are filled.
"""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array([[0.18, -0.26, 1.87], [1.2, -2.1, 2.36], [-1.6, 1.3, 1.72]], "float32")
p = jnp.array([2.11, 2.22], "float32")
s = jnp.array([-0.54, 0.85], "float32")
at = jnp.array(10000000.0, "float32")
f = lambda x, p, s: jax.image.scale_and_translate(x, (2, 4), (0, 1), p, s, "linear", True)
along = lambda at: f(x, at * p, s)
result = along(at)

np.testing.assert_allclose(result[0, 0].item(), 0, rtol=0, atol=0.018)
