# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/40412"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["small arrays"]
#
# [[affected]]
# first = "0.10.2"
# fixed = "0.11.0"
# signature = "crash: SIGSEGV"
#
# [[pattern]]
# nesting = "jit"
# traits = ["large array"]
# signature = '^crash: SIGSEGV'
# ///
"""A jitted product of two rank-7 float32 arrays with a size-1 axis, summed over
another axis, kills the process while it runs.

https://github.com/jax-ml/jax/issues/40412
"""
import jax
import numpy as np

a, b = np.random.default_rng(0).integers(-3, 4, (2, 3, 1, 2, 2, 8, 8, 8)).astype(np.float32)
got = jax.jit(lambda p, q: (p * q).sum(3))(a, b)
np.testing.assert_array_equal(got, (a * b).sum(3))
