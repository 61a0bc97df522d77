# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/34228"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["no wide numbers"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.9.0"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp > vmap"
# traits = ["dynamic_slice"]
# signature = '^wrong value$'
# ///
"""grad of vmap of a dynamic slice with a batched start index past the end. The forward pass clamps the
index but the backward pass drops that cotangent, unlike the same slices in a Python loop.
https://github.com/jax-ml/jax/issues/34228
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def total(v):
    return jax.vmap(lambda i: lax.dynamic_slice(v, (i,), (1,)))(jnp.array([0, 9])).sum()


np.testing.assert_allclose(jax.grad(total)(jnp.array([4.0, 5.0, 6.0])), [1, 0, 1])
