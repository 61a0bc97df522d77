# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/pull/12041"
# kind = "limitation"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["whole_power"]
# signature = '^wrong value, also as Python loops'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jnp.float_power", "lax.pow"]
# points = ["x=0"]
# signature = '^not finite in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jnp.vander"]
# points = ["x=0"]
# signature = '^not finite in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jnp.vander"]
# points = ["x=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "if dtypes.issubdtype(y_dtype, np.integer):"
# new = '''x = add(x, convert_element_type(bitwise_and(eq(x, _zero(x)), eq(y, _zero(y))), result_dtype))
# if dtypes.issubdtype(y_dtype, np.integer):'''
# ///
"""The derivative of x ** 0.0 at x = 0 is NaN, and so is the second derivative of x ** 1.0. jnp.vander and
jnp.polyfit have it too, since they raise to float exponents.

JAX's own tests expect that, since no special case has been found that leaves the other derivatives right.
https://github.com/jax-ml/jax/pull/12041
"""
import jax
import jax.numpy as jnp
import numpy as np

np.testing.assert_allclose(jax.grad(lambda x: jnp.power(x, 0.0))(0.0), 0.0)
