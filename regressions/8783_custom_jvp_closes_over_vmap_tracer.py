# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/8783"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.2.27"
# signature = "AssertionError: length mismatch"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > custom_jvp"
# traits = ["custom_jvp closes over batched"]
# signature = 'length mismatch'
# ///
"""jvp over vmap over a custom_jvp whose only mapped input comes through its closure.

https://github.com/jax-ml/jax/issues/8783
"""
import jax
import jax.numpy as jnp
import numpy as np


def shifted_squares(u):
    def one(shift):
        square = jax.custom_jvp(lambda v: (v + shift) ** 2)
        square.defjvp(lambda vs, dvs: ((vs[0] + shift) ** 2, 2 * (vs[0] + shift) * dvs[0]))
        return square(u)

    return jax.vmap(one)(jnp.array([1.0, 2.0]))


value, tangent = jax.jvp(shifted_squares, (0.5,), (1.0,))
np.testing.assert_allclose(value, [2.25, 6.25])
np.testing.assert_allclose(tangent, [3.0, 5.0])
