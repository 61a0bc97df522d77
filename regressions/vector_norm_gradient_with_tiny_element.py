# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jnp.linalg.norm", "jnp.linalg.vector_norm"]
# points = ["x=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|jvp|vjp"
# ops = ["jnp.linalg.norm"]
# points = ["x=-1e-07", "x=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""With a tiny element, the gradient of a vector norm of negative order is NaN in float32."""
import jax
import jax.numpy as jnp
import numpy as np


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

x = jnp.array([[2.18, -0.77, 1.55], [-1.75, -1.15, -1.86]], "float32")
at = jnp.array(1e-37, "float32")
f = lambda x: jnp.linalg.norm(x, axis=0, ord=-1)
along = lambda at: f(with_first(x, at))
jacobian = jax.jacrev(along)
result = jacobian(at)

np.testing.assert_allclose(result[1].item(), 0, rtol=0, atol=0.1)
