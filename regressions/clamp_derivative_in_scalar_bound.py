# /// transfuzz
# format = 2
# title = "grad of lax.clamp in a scalar bound: TypeError: select cases must have the same shapes"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# signature = "TypeError: select cases must have the same shapes, got"
#
# [[works]]
# old = "lax.clamp(low,"
# new = "lax.clamp(jnp.full(3, low),"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.clamp"]
# signature = '^TypeError: select cases must have the same shapes, got'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.clamp"]
# signature = '^AssertionError'
# ///
"""The derivative of lax.clamp in a bound raises if the bound is a scalar and the operand is not.

clamp takes such bounds, but its JVP rule selects between their tangent and an array of zeros without
broadcasting it.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

slope = jax.grad(lambda low: lax.clamp(low, jnp.array([0.0, 1.0, 3.0]), 5.0).sum())(2.0)
np.testing.assert_allclose(slope, 2.0)
