# /// transfuzz
# format = 1
# source = "https://github.com/openxla/xla/issues/44705"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.7.1"
# fixed = "0.11.1"
# signature = "AssertionError: Arrays are not equal"
# ///
"""When the compiler can prove both arguments of atan2 zero, it folds the call to NaN
instead of 0. First reported as jax#38681.

https://github.com/openxla/xla/issues/44705
"""
import jax
import jax.numpy as jnp
import numpy as np


def angle(v):
    never = ((v > 1) ^ (v > 1)).astype(v.dtype)
    return jnp.arctan2(never, never)

np.testing.assert_array_equal(jax.jit(angle)(np.float32([0, 2, 3])), [0, 0, 0])
