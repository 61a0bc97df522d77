# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.34"
# signature = "TypeError: Called multiply with a float0 array"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["xlogy"]
# signature = '^TypeError: Called multiply with a float'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["xlog1py"]
# signature = '^TypeError: Called multiply with a float'
# ///
"""The derivative of xlogy or xlog1py raises if the other argument is an integer, and so do those of the Gumbel
distributions in their scale.

The function promotes its arguments. Its JVP rule does not, and multiplies the float0 tangent. No report found.
"""
import jax
import numpy as np
from jax.scipy import special

np.testing.assert_allclose(jax.grad(lambda y: special.xlogy(2, y))(4.0), 0.5)
