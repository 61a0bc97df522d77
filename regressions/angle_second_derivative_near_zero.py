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
# ops = ["jnp.angle"]
# points = ["x=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""The second derivative of angle at a tiny positive number is NaN in float32, and should be 0."""
import jax
import jax.numpy as jnp

result = jax.grad(jax.grad(jnp.angle))(1e-37)
assert result == 0, result
