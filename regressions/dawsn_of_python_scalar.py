# /// transfuzz
# format = 2
# title = "jax.scipy.special.dawsn(1.0): TypeError: only 0-dimensional arrays can be converted to Python scalars"
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.scipy.special.dawsn"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.2"
# signature = "arrays can be converted to Python scalars"
#
# [[works]]
# old = "dawsn(1.0)"
# new = "dawsn(np.float32(1.0))"
#
# [[pattern]]
# ops = ["jax.scipy.special.dawsn"]
# signature = '^TypeError: only 0-dimensional arrays'
# ///
"""dawsn raises for a Python float.

It makes its arrays of coefficients with _lax_const, which turns them into Python scalars if the operand
is a weakly typed scalar.
"""
import jax
import numpy as np

np.testing.assert_allclose(jax.scipy.special.dawsn(1.0), 0.5380795, rtol=1e-5)
