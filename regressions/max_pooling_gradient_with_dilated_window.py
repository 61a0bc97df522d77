# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "NotImplementedError: VJP not implemented for select_and_gather"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.reduce_window"]
# signature = '^NotImplementedError: VJP not implemented for select_and_gather'
# ///
"""Max pooling with a dilated window has a derivative in forward mode, and none in reverse mode."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

x = jnp.array([-1.03, 1.36, 1.23, 1.96], "float32")
at = jnp.array(0.0, "float32")
f = lambda x: lax.reduce_window(x, -np.inf, lax.max, (2,), (1,), [(1, 1)], (1,), (2,))
along = lambda at: f(with_first(x, at))
jacobian = jax.jacrev(along)
result = jacobian(at)

np.testing.assert_allclose(result[0].item(), 0, rtol=0, atol=2.34e-05)
