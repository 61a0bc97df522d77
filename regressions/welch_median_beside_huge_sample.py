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
# ops = ["jax.scipy.signal.welch"]
# points = ["x=1e+10"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""Beside one huge sample, welch loses the digits of the other segments in float32."""
import jax
import jax.numpy as jnp
import numpy as np


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

x = jnp.array([-1.06, -0.33, 1.93, -0.77, -1.29, -0.94, -2.33, 2.16], "float32")
at = jnp.array(10000000000.0, "float32")
f = lambda x: jax.scipy.signal.welch(x, nperseg=4, scaling="spectrum", average="median")[1]
along = lambda at: f(with_first(x, at))
result = along(at)

np.testing.assert_allclose(result[2].item(), 1.845119319, rtol=0, atol=0.324)
