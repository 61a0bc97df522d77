# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/27019"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["no update in place"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.5.3"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "while_loop"
# traits = ["update in place"]
# signature = '^wrong value$'
# ///
"""Under disable_jit, while_loop passes a NumPy initial carry to the body unconverted, so `+=` mutates
it in place and the aliased second carry changes too. The result differs from the compiled loop.
https://github.com/jax-ml/jax/issues/27019
"""
import jax
import numpy as np
from jax import lax


def step(state):
    n, total = state
    n += 2
    return n, total * n


start = np.array(1.0, np.float32)
with jax.disable_jit():
    _, got = lax.while_loop(lambda s: s[0] < 4, step, (start, start))
np.testing.assert_allclose(got, 15)
