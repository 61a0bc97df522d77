# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TracerArrayConversionError: The numpy.ndarray conversion method"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.linalg.lu"]
# signature = '^TracerArrayConversionError: The numpy\.ndarray conversion method'
# ///
"""Under jit, jvp of lu indexes its tangent with a tracer, which raises if the tangent is a NumPy array. So
does that of bcoo_sort_indices.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)

def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

A = jnp.array([[-0.24, -0.28, 5.05], [2.2, 0.14, -0.38], [-0.18, 3.11, -0.08]], "float64")
f = lambda A: jax.tree_util.tree_leaves(lax.linalg.lu(A))
floats = lambda A: (lambda out: [out[0], out[1].astype(float), out[2].astype(float)])(f(A))
tangent = lambda A: jax.jvp(floats, [A], [weights(A, 0)])[1]
jitted = jax.jit(tangent)
result = jitted(A)

np.testing.assert_allclose(result[0][0, 0].item(), 0.7086697743, rtol=0, atol=2.07e-05)
