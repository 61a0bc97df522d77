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
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.spence"]
# points = ["e=1"]
# signature = '^wrong value in \S+ at 1$'
# ///
"""The derivative of spence at 1 is 0, and should be -1. Near 0, its second derivative loses its digits."""
import jax
import jax.numpy as jnp
import numpy as np

e = jnp.array(1.0, "float32")
f = lambda e: jax.scipy.special.spence(e)
jacobian = jax.jacfwd(f)
result = jacobian(e)

np.testing.assert_allclose(result.item(), -1, rtol=0, atol=0.1)
