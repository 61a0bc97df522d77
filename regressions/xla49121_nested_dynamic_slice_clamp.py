# /// transfuzz
# format = 2
# source = "https://github.com/openxla/xla/issues/49121"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.3.1,<0.3.15"]
# rewrites = ["without the pass algsimp", "no wide numbers"]
#
# [[affected]]
# first = "0.3.15"
# fixed = "0.12.0"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# nesting = "jit"
# traits = ["dynamic_slice"]
# signature = '^wrong value$'
#
# [[pattern]]
# traits = ["dynamic_block"]
# signature = '^wrong value'
# ///
"""jit merges two nested dynamic slices without clamping the outer start, so an
out-of-range start reads beyond the inner window.

https://github.com/openxla/xla/issues/49121
"""
import jax
import numpy as np


def window_of_window(v, i, j):
    return jax.lax.dynamic_slice_in_dim(jax.lax.dynamic_slice_in_dim(v, i, 5), j, 2)

v = np.arange(12, dtype=np.float32)
# The first window is v[1:6]; a start of 7 within it clamps to 3.
np.testing.assert_array_equal(jax.jit(window_of_window)(v, 1, 7), [4, 5])
