# /// transfuzz
# format = 1
# source = "https://github.com/openxla/xla/issues/48715"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.12.0"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# nesting = "jit"
# traits = ["pad", "window_sum"]
# signature = '^wrong value$'
# ///
"""jit cancels a negative (cropping) pad against the padding of a following
reduce_window, which brings the cropped elements back.

https://github.com/openxla/xla/issues/48715
"""
import jax
import numpy as np


def pair_sums(v):
    cropped = jax.lax.pad(v, np.float32(0), [(0, 0, 1), (-1, 0, 0)])
    return jax.lax.reduce_window(cropped, np.float32(0), jax.lax.add, (1, 2), (1, 1), [(0, 0), (1, 0)])

v = np.array([[100, 1, 2, 4]], np.float32)
np.testing.assert_array_equal(jax.jit(pair_sums)(v), [[1, 3, 6]])
