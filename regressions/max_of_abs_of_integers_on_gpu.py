# /// transfuzz
# format = 2
# title = "`jit` of `max(abs(x))` over a middle axis of int32 is too small on a GPU"
# source = "found by transfuzz"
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
"""On a GPU, the largest absolute value along a middle axis of int32 is too small for some shapes.

It is right without jit, and in float32. For the shape (7, 7, 8, 7, 1), the pass priority-fusion is to blame.
"""

import jax
import jax.numpy as jnp
import numpy as np

x = np.random.default_rng(0).integers(-4, 5, (128, 7, 56)).astype("int32")
np.testing.assert_array_equal(jax.jit(lambda v: jnp.max(abs(v), 1))(x), np.abs(x).max(1))
