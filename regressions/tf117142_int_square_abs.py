# /// transfuzz
# format = 2
# source = "https://github.com/tensorflow/tensorflow/issues/117142"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["without the pass algsimp"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.11.1"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# traits = ["int8", "abs"]
# signature = '^wrong value$'
# ///
"""jit assumes that the square of a signed integer is not negative and drops the abs,
though the product wraps. Reported for TensorFlow; JAX shares the pass.

https://github.com/tensorflow/tensorflow/issues/117142
"""
import jax
import jax.numpy as jnp
import numpy as np

v = np.array([3, 12, 14], np.int8)
np.testing.assert_array_equal(jax.jit(lambda a: jnp.abs(a * a))(v), np.abs(v * v))
