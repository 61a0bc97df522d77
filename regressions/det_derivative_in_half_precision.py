# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.1"
# signature = "TypeError: lu does not accept dtype"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.linalg.det", "jnp.linalg.det"]
# signature = '^TypeError: lu does not accept dtype'
# ///
"""det takes small bfloat16 and float16 matrices, but its derivative raises, since that goes through LU."""
import jax
import jax.numpy as jnp
import numpy as np


def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

Z = jnp.array([[-0.06, 0.16, 0.0], [1.85, -0.57, 0.0], [0.27, 4.04, 0.0]], "bfloat16")
f = lambda Z: jnp.linalg.det(Z)
tangent = lambda Z: jax.jvp(f, [Z], [weights(Z, 0)])[1]
result = tangent(Z)

np.testing.assert_allclose(result.item(), -6.308210592, rtol=0, atol=4.55)
