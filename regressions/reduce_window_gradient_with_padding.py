# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/7815"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Linearization failed to produce known values for all output primals"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["lax.reduce_window"]
# signature = '^ValueError: Linearization failed to produce known values for all output primals'
# ///
"""grad of reduce_window with a general reducer fails to linearize, though jvp works."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

x = jnp.array([0.13, 1.03, -2.16, 2.1], "float32")
at = jnp.array(0.0, "float32")
f = lambda x: lax.reduce_window(x, x.dtype.type(1), lax.mul, (2,), (1,), [(1, 2)], (2,))
along = lambda at: f(with_first(x, at))
jacobian = jax.jacrev(along)
result = jacobian(at)

np.testing.assert_allclose(result[0].item(), 1, rtol=0, atol=0.1)
