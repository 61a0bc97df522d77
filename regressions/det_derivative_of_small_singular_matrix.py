# /// transfuzz
# format = 2
# title = "Gradient of jnp.linalg.det is zero for a singular 2x2 or 3x3 matrix, since 0.11.1"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.1"
# signature = "AssertionError: Not equal to tolerance"
#
# [[works]]
# old = "[[0.0, 1.0], [0.0, 2.0]]"
# new = "[[1e-7, 1.0], [0.0, 2.0]]"
# ///
"""The gradient of det is all zeros for a 2x2 or 3x3 matrix of rank n - 1, unless its zero pivot comes last.

Up to 0.11.0 these sizes had a polynomial, which JAX differentiated. Now `_det_2x2` and `_det_3x3` share the
JVP rule of larger matrices, whose `_cofactor_solve` gives zeros if any pivot but the last is zero.
"""
import jax
import jax.numpy as jnp
import numpy as np

gradient = jax.grad(jnp.linalg.det)(jnp.array([[0.0, 1.0], [0.0, 2.0]]))
np.testing.assert_allclose(gradient, [[2.0, 0.0], [-1.0, 0.0]], atol=1e-5)
