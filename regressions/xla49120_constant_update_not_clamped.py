# /// transfuzz
# format = 2
# title = "An update at constant starts that are out of range is not clamped on a GPU"
# source = "https://github.com/openxla/xla/issues/49120"
# kind = "bug"
# measured_on = ["cpu", "gpu"]
# measured_from = "0.10.2"
#
# [[device]]
# name = "gpu"
# measured_from = "0.11.2"
# unmeasured = [">0.11.2"]
#
# [[affected]]
# first = "0.11.2"
# devices = ["gpu"]
# signature = "AssertionError: Arrays are not equal"
# ///
"""On a GPU, an update at constant starts that are out of range is written without clamping them."""

import jax
import numpy as np
from jax import lax


def updated(a, row, size, starts):
    plane = a[:, row]
    return lax.dynamic_update_slice(plane, 5 * lax.dynamic_slice(plane, (0, 0, 0), size) + 2, starts)


rng = np.random.default_rng(0)
for shape, row, size, starts in (
    ((3, 127, 1, 33), 94, (1, 1, 8), (1, 1, 31)),
    ((4, 9, 2, 16), 5, (1, 1, 6), (1, 0, 14)),
    ((3, 5, 1, 8), 2, (1, 1, 4), (0, 0, 7)),
    ((3, 127, 1, 33), 94, (1, 1, 8), (1, 0, 25)),
):
    data = rng.integers(-999, 999, shape).astype(np.int32)
    want = data[:, row].copy()
    first = np.minimum(starts, np.subtract(want.shape, size))
    want[tuple(map(slice, first, first + size))] = 5 * data[:, row][tuple(map(slice, size))] + 2
    np.testing.assert_array_equal(jax.jit(updated, static_argnums=(1, 2, 3))(data, row, size, starts), want)
