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
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.scipy.special.i1e", "lax.bessel_i1e"]
# points = ["x=-1e-07", "x=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""Next to 0, the second derivative of i1e is 0 in float32. It is -1 just above 0."""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(1e-07, "float32")
f = lambda x: jax.scipy.special.i1e(x)
gradient = jax.grad(f)
gradient2 = jax.grad(gradient)
result = gradient2(x)

np.testing.assert_allclose(result.item(), -0.9999984408, rtol=0, atol=0.102)
