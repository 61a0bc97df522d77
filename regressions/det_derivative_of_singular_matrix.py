# /// transfuzz
# format = 2
# title = "Gradient of jnp.linalg.det is zero for a matrix of rank n - 1 whose zero pivot is not the last"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
# rewrites = ["regular matrix"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[works]]
# old = "[0.0, 1.0, 2.0, 3.0]"
# new = "[1e-7, 1.0, 2.0, 3.0]"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jnp.linalg.det"]
# signature = '^wrong value( in \S+|, also as Python loops)$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jnp.linalg.det"]
# signature = '^not finite in \S+$'
# ///
"""The gradient of det is all zeros for a matrix of rank n - 1, unless its zero pivot comes last.

`_cofactor_solve` takes it that LU leaves the zero in the last place, which partial pivoting does not promise.
Any other zero pivot passes for a rank of n - 2 or less, where the gradient does vanish. The code in jax#2380
that it comes from names the assumption.
"""
import jax
import jax.numpy as jnp
import numpy as np

gradient = jax.grad(jnp.linalg.det)(jnp.diag(jnp.array([0.0, 1.0, 2.0, 3.0])))
np.testing.assert_allclose(gradient, np.diag([6.0, 0.0, 0.0, 0.0]), atol=1e-5)
