# /// transfuzz
# format = 1
# source = "https://github.com/openxla/xla/issues/48719"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.3.1,<0.3.15"]
#
# [[affected]]
# first = "0.3.15"
# fixed = "0.12.1"
# signature = "crash: SIGABRT"
#
# [[pattern]]
# traits = ["window_max"]
# signature = '^crash: SIGABRT|RET_CHECK'
#
# [[pattern]]
# traits = ["window_sum"]
# signature = '^crash: SIGABRT|RET_CHECK'
# ///
"""Compiling a reduce_window with a unit window and only negative padding fails an
internal XLA shape check.

https://github.com/openxla/xla/issues/48719
"""
import jax
import numpy as np

v = np.arange(15, dtype=np.float32).reshape(5, 3)
crop = jax.jit(lambda a: jax.lax.reduce_window(a, 0.0, jax.lax.add, (1, 1), (1, 1), [(-2, 0), (0, 0)]))
np.testing.assert_array_equal(crop(v), v[2:])
