# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/40627"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# traits = ["i1"]
# signature = '^wrong value, also as Python loops'
#
# [[patch]]
# module = "jax._src.numpy.lax_numpy"
# old = "primal_out = i1_impl(x) cutoff = math.sqrt(dtypes.finfo(x.dtype).eps)"
# new = '''primal_out = i1_impl(x)
# cutoff = dtypes.finfo(x.dtype).eps ** 0.25'''
# ///
"""The second derivative of i1 is off by a third just beyond the range of its series at 0.

The fix for x = 0 uses a series only very near it. Outside that, `i1_impl_jvp` divides by x, and the terms of its
derivative cancel. The error is about the square root of the precision.
"""
import jax
import numpy as np
from jax.scipy import special

jax.config.update("jax_enable_x64", True)
xs = np.array([3e-8, 5e-8, 7e-8, 7e-7])
np.testing.assert_allclose(jax.vmap(jax.grad(jax.grad(special.i1)))(xs), 3 * xs / 8, rtol=1e-6)
