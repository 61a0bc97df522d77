# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.1"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.gammaincinv"]
# points = ["u=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""For a tiny probability, gammaincinv and its derivative lose their digits in float32."""
import jax
import jax.numpy as jnp
import numpy as np

p = jnp.array(0.78, "float32")
u = jnp.array(1e-30, "float32")
f = lambda p, u: jax.scipy.special.gammaincinv(p, u)
along = lambda u: f(p, u)
gradient = jax.grad(along)
result = gradient(u)

np.testing.assert_allclose(result.item(), 4.015094455e-09, rtol=0, atol=4.06e-10)
