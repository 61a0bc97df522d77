# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.scipy.special.jn"]
# measured_on = ["cpu"]
# measured_from = "0.12.1"
#
# [[affected]]
# signature = "AttributeError: 'int' object has no attribute 'astype'"
#
# [[pattern]]
# ops = ["jax.scipy.special.jn", "jax.scipy.special.yn"]
# signature = "^AttributeError: 'int' object has no attribute 'astype' \\[bessel.py"
# ///
"""Under disable_jit, jn and yn raise an AttributeError.

Their loops call astype on the index of a fori_loop, which is then a Python int.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import jn

with jax.disable_jit():
    np.testing.assert_allclose(jn(2, jnp.array([1.5])), 0.2320877, rtol=1e-4)
