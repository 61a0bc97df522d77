# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TypeError: broadcast_in_dim broadcast_dimensions must have length equal to operand ndim; got broadcast_dimensio"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.experimental.sparse.bcoo_dot_general", "jax.experimental.sparse.bcoo_fromdense", "jax.experimental.sparse.bcoo_multiply_dense", "jax.experimental.sparse.bcoo_reduce_sum", "jax.experimental.sparse.bcoo_sort_indices", "jax.experimental.sparse.bcoo_sum_duplicates", "jax.experimental.sparse.bcoo_todense", "jax.experimental.sparse.bcoo_transpose", "jax.experimental.sparse.bcsr_dot_general", "jax.experimental.sparse.bcsr_extract", "jax.experimental.sparse.bcsr_fromdense", "jax.experimental.sparse.bcsr_todense", "jax.experimental.sparse.todense"]
# signature = '^TypeError: broadcast_in_dim broadcast_dimensions must have length equal to operand ndim; got broadcast_dimensio'
# ///
"""vmap of jvp of BCOO.fromdense or BCSR.fromdense raises if the tangent is not batched."""
import jax
import jax.experimental.sparse
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

x = jnp.array([[[-0.31, -1.16], [-0.41, 0.22], [0.61, -0.28]], [[-0.72, 2.04], [0.53, -0.76], [1.89, -0.82]]], "float64")
f = lambda x: jax.experimental.sparse.bcsr_fromdense(x * np.eye(2, 3, 1, bool), nse=2).data
tangent = lambda x: jax.jvp(f, [x], [weights(x, 0)])[1]
batched = jax.vmap(tangent, (2,))
result = batched(x)

np.testing.assert_allclose(result[0, 0].item(), -0.5048461046, rtol=0, atol=2e-05)
