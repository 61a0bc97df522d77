# /// transfuzz
# format = 2
# title = "grad of jax.scipy.special.xlogy or xlog1py with an integer argument: TypeError: Called multiply with a float0 array"
# source = "https://github.com/pyro-ppl/numpyro/issues/1876"
# culprit = "018189491bde26fe9c7ade1213c5cbbad8bca1c6"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.34"
# signature = "TypeError: Called multiply with a float0 array"
#
# [[works]]
# old = "xlogy(2, y)"
# new = "xlogy(2.0, y)"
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
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.xlog1py", "jax.scipy.special.xlogy", "jax.scipy.stats.gumbel_l.logpdf", "jax.scipy.stats.gumbel_l.pdf", "jax.scipy.stats.gumbel_l.ppf", "jax.scipy.stats.gumbel_r.logpdf", "jax.scipy.stats.gumbel_r.pdf", "jax.scipy.stats.gumbel_r.ppf"]
# signature = '^TypeError: Called multiply with a'
#
# [[patch]]
# module = "jax._src.scipy.special"
# old = "result = xlogy(x, y)"
# new = '''
# x, y = promote_args_inexact("xlogy", x, y)
# x_dot, y_dot = (0.0 if t.dtype == dtypes.float0 else t for t in tangents)
# result = xlogy(x, y)'''
#
# [[patch]]
# module = "jax._src.scipy.special"
# old = "result = xlog1py(x, y)"
# new = '''
# x, y = promote_args_inexact("xlogy", x, y)
# x_dot, y_dot = (0.0 if t.dtype == dtypes.float0 else t for t in tangents)
# result = xlog1py(x, y)'''
# ///
"""The derivative of xlogy or xlog1py raises if the other argument is an integer, and so do those of the Gumbel
distributions in their scale.

The function promotes its arguments. Its JVP rule does not, and multiplies the float0 tangent.
"""
import jax
import numpy as np
from jax.scipy import special

np.testing.assert_allclose(jax.grad(lambda y: special.xlogy(2, y))(4.0), 0.5)
