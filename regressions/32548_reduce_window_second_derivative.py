# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/32548"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.26"
# fixed = "0.4.28"
# signature = "NotImplementedError: Differentiation rule for 'reduce_window' not implemented"
#
# [[affected]]
# first = "0.4.28"
# signature = "ValueError: Operands must have the same tree structure as init_values"
# ///
"""The second derivative of a reduce_window with a general reducer, such as lax.mul, raises.

The first makes a reduce_window of primals and tangents together. If that tangent is constant, the second passes
its symbolic zero on as an operand.
https://github.com/jax-ml/jax/issues/32548
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def products(x):
    return lax.reduce_window(x, np.float32(1), lax.mul, (2,), (1,), "VALID")


ones = jnp.ones(3)
slope = lambda x: jax.jvp(products, (x,), (ones,))[1]
np.testing.assert_allclose(jax.jvp(slope, (ones,), (ones,))[1], [2.0, 2.0])
