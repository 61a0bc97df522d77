# /// transfuzz
# format = 2
# source = "https://github.com/openxla/xla/issues/48714"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["small arrays"]
#
# [[affected]]
# first = "0.10.2"
# fixed = "0.12.1"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# traits = ["window_max", "large array"]
# signature = '^wrong value, also'
#
# [[pattern]]
# traits = ["window_sum", "large array"]
# signature = '^wrong value, also'
# ///
"""On large inputs reduce_window loses the base dilation of an axis whose window and
stride are 1. Eager is wrong too, so only a NumPy reference shows it.

https://github.com/openxla/xla/issues/48714
"""
import jax
import jax.numpy as jnp
import numpy as np

v = np.random.default_rng(0).integers(1, 99, (96, 96)).astype(np.float32)
got = jax.lax.reduce_window(jnp.asarray(v), -np.inf, jax.lax.max, (2, 1), (2, 1), "VALID", base_dilation=(1, 2))
want = np.full((48, 191), -np.inf, np.float32)
want[:, ::2] = np.maximum(v[::2], v[1::2])
np.testing.assert_array_equal(got, want)
