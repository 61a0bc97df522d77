# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TypeError: Called multiply with a"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.poch"]
# signature = '^TypeError: Called multiply with a'
# ///
"""The derivative of poch raises if its other argument is an integer, since the rule multiplies a float0 tangent."""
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

p = jnp.array([6, 4, 4], "int32")
x = jnp.array([1.82, 1.27, 1.1], "float32")
f = lambda p, x: jax.scipy.special.poch(p, x)
gradient = jax.grad(lambda *args: loss(f(*args)), (1,))
result = gradient(p, x)

np.testing.assert_allclose(result[0][0].item(), 472.7582135, rtol=0, atol=1.02)
