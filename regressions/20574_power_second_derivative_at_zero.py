# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/20574"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.26"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# traits = ["array_power"]
# signature = '^wrong value, also as Python loops'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "if dtypes.issubdtype(y_dtype, np.integer):"
# new = '''
# x = add(x, convert_element_type(bitwise_and(eq(x, _zero(x)), eq(y, _zero(y))), result_dtype))
# if dtypes.issubdtype(y_dtype, np.integer):'''
# ///
"""The second derivative of x ** n at x = 0 is NaN where an integer array n holds a 1.

The first derivative is n * x ** (n - 1). `_pow_jvp_lhs` guards against an exponent of 0 only if that is an
integer, and has made a float of n - 1.
https://github.com/jax-ml/jax/issues/20574
"""
import jax
import jax.numpy as jnp
import numpy as np

powers = lambda x: jnp.sum(x ** jnp.arange(3))
np.testing.assert_allclose(jax.grad(jax.grad(powers))(0.0), 2.0)
