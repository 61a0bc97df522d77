# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/12795"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.2.8"
# rewrites = ["symmetric operand"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jnp.linalg.eigh", "jnp.linalg.eigvalsh", "lax.linalg.eigh"]
# signature = '^wrong value( in \S+|, also as Python loops)$'
# ///
"""eigh(symmetrize_input=False) reads one triangle only, but its derivative also
responds to the other one.

https://github.com/jax-ml/jax/issues/12795
"""
import jax
import jax.numpy as jnp
import numpy as np


def top(m):
    return jnp.linalg.eigh(m, UPLO="L", symmetrize_input=False)[0][1]

# The top eigenvalue of [[a, b], [b, a]] is a + b, and b is read from below the diagonal.
np.testing.assert_allclose(jax.grad(top)(jnp.array([[3.0, 1], [1, 3]])), [[0.5, 0], [1, 0.5]], atol=1e-5)
