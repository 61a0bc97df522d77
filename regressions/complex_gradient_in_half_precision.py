# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "TypeError: complex does not accept dtype bfloat16 at position"
#
# [[affected]]
# first = "0.12.2"
# signature = "JaxRuntimeError: UNKNOWN"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.complex"]
# signature = '^JaxRuntimeError: UNKNOWN'
#
# [[pattern]]
# traits = ["float16"]
# ops = ["lax.complex"]
# signature = '^JaxRuntimeError: UNKNOWN'
# ///
"""lax.complex takes bfloat16 operands, but its gradient by them fails in the compiler."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

def loss(tree):
    """It is curved, so that its cotangents are batched and perturbed as its values are."""
    leaves = enumerate(jax.tree_util.tree_leaves(tree))
    return sum((((weights(out, i + 5) + out / 8) * out).real.sum() for i, out in leaves))

x = jnp.array([[0.65, -0.3, -1.9], [-0.26, 0.31, -0.43]], "bfloat16")
y = jnp.array([[1.26, -0.21, -1.32]], "bfloat16")
f = lambda x, y: lax.complex(x, y)
gradient = jax.grad(lambda *args: loss(f(*args)), (0, 1))
result = gradient(x, y)

np.testing.assert_allclose(result[0][0, 0].item(), 0.9481796711, rtol=0, atol=0.754)
