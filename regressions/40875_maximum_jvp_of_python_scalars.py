# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/pull/40875"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.2"
# signature = "AttributeError: 'float' object has no attribute 'dtype'"
# ///
"""jvp of lax.max or lax.min raises if it is given Python scalars.

The rule reads attributes that only arrays have.
"""
import jax
import numpy as np
from jax import lax

np.testing.assert_allclose(jax.jvp(lax.max, (1.0, 2.0), (3.0, 4.0))[1], 4)
