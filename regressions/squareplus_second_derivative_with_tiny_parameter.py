# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# first = "0.12.1"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jax.nn.squareplus"]
# points = ["p=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""The second derivative of squareplus by a tiny b is 0 in float32, and should be -0.057."""
import jax
import numpy as np

result = jax.grad(jax.grad(lambda b: jax.nn.squareplus(1.3, b)))(1e-7)
np.testing.assert_allclose(result, -0.0569, rtol=0.1)
