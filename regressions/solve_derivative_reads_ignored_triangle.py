# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/1458"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["symmetric operand"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.linalg.solve"]
# signature = '^wrong value( in \S+|, also as Python loops)$'
# ///
"""With assume_a="pos", solve reads one triangle of the matrix, but its derivative responds to both."""
import jax
import jax.numpy as jnp
import numpy as np


def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

L = jnp.array([[1.57, -0.38, -0.2], [-0.38, 4.04, -0.31], [-0.2, -0.31, 4.68]], "float32")
x = jnp.array([[-1.78, 2.19], [0.74, 1.85], [0.45, -1.17]], "float32")
f = lambda L, x: jax.scipy.linalg.solve(L, x, assume_a="pos")
tangent = lambda L, x: jax.jvp(lambda L: f(L, x), [L], [weights(L, 0)])[1]
result = tangent(L, x)

np.testing.assert_allclose(result[1, 1].item(), 0.0277173479, rtol=0, atol=0.00207)
