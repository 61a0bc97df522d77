# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: non-canonical constant of type ndarray"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.stage"]
# signature = '^AssertionError: non-canonical constant of type ndarray'
# ///
"""Under jit, jvp of lax.stage fails an assertion if the tangent is a NumPy array."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)

def weights(like, phase):
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == 'c' else turns.real).astype(like.dtype)

x = jnp.array([[0.4, -1.78, 1.15], [-0.72, 0.22, -0.6]], "float64")
f = lambda x: lax.stage(x)
tangent = lambda x: jax.jvp(f, [x], [weights(x, 0)])[1]
jitted = jax.jit(tangent)
result = jitted(x)

np.testing.assert_allclose(result[0, 0].item(), 0.921060994, rtol=0, atol=2e-05)
