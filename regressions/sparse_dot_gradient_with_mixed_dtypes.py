# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.experimental.sparse.bcoo_dot_general", "jax.experimental.sparse.bcsr_dot_general"]
# signature = '^AssertionError'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.experimental.sparse.bcoo_dot_general"]
# signature = '^wrong dtype in \S+$'
# ///
"""If its operands differ in dtype, the gradient of a sparse product has the wrong dtype or fails an assertion."""
import jax
import jax.experimental.sparse
import jax.numpy as jnp
import numpy as np


def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

def loss(tree):
    """It is curved, so that its cotangents are batched and perturbed as its values are."""
    leaves = enumerate(jax.tree_util.tree_leaves(tree))
    return sum((((weights(out, i + 5) + out / 8) * out).real.sum() for i, out in leaves))

x = jnp.array([[-2.05, 1.67, -1.57], [-0.7, 1.74, 1.24]], "float16")
y = jnp.array([-2.26, 1.39, -1.53], "float32")
f = lambda x, y: jax.experimental.sparse.bcsr_dot_general(jax.experimental.sparse.BCSR.fromdense(x * np.tri(2, 3, dtype=bool), nse=3), y, dimension_numbers=(([1], [0]), ([], [])))
gradient = jax.grad(lambda *args: loss(f(*args)), (0, 1))
result = gradient(x, y)

np.testing.assert_allclose(result[0][0, 0].item(), -4.395161418, rtol=0, atol=0.937)
