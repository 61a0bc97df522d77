# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/31592"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.5.3"
# unmeasured = [">0.9.2,<0.10.2"]
#
# [[affected]]
# fixed = "0.10.2"
# signature = "TypeError: lax.conv_general_dilated requires arguments to have the same dtypes"
# ///
"""grad of a bfloat16 convolution that accumulates in float32 fails on a dtype mismatch.

https://github.com/jax-ml/jax/issues/31592
"""
import jax
import jax.numpy as jnp
import numpy as np


def total(signal, taps):
    return jnp.sum(jax.lax.conv(signal, taps, (1,), "VALID", preferred_element_type=jnp.float32))


signal, taps = jnp.array([[[1, 2, 3, 4]]], jnp.bfloat16), jnp.array([[[2, -1]]], jnp.bfloat16)
by_signal, by_taps = jax.grad(total, (0, 1))(signal, taps)
assert by_signal.dtype == by_taps.dtype == jnp.bfloat16
np.testing.assert_allclose(np.float32(by_signal).ravel(), [2, 1, 1, -1])
np.testing.assert_allclose(np.float32(by_taps).ravel(), [6, 9])
