# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.2"
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.spence"]
# signature = '^not finite in \S+$'
# ///
"""The gradient of spence is NaN at ordinary points between 0.5 and 1.5, though jvp is right there."""
import jax
import jax.numpy as jnp
import numpy as np


def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

def loss(tree):
    """It is curved, so that its cotangents are batched and perturbed as its values are."""
    leaves = enumerate(jax.tree_util.tree_leaves(tree))
    return sum((((weights(out, i + 5) + out / 8) * out).real.sum() for i, out in leaves))

e = jnp.array([[1.16, 1.73, 0.33], [0.32, 2.19, 2.31]], "float32")
f = lambda e: jax.scipy.special.spence(e)
gradient = jax.grad(lambda *args: loss(f(*args)), (0,))
result = gradient(e)

np.testing.assert_allclose(result[0][0, 0].item(), -0.6934607802, rtol=0, atol=0.00244)
