# /// transfuzz
# format = 2
# source = "https://github.com/openxla/xla/issues/49176"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["without the pass fusion"]
#
# [[affected]]
# first = "0.4.35"
# fixed = "0.12.2"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# nesting = "jit"
# traits = ["set_slice", "slice"]
# signature = '^wrong value$'
#
# [[pattern]]
# traits = ["move_within"]
# signature = '^wrong value$'
#
# [[patch]]
# module = "jax._src.ops.scatter"
# old = 'y = jnp.squeeze(y, axis=indexer.newaxis_dims)'
# new = 'y = lax.optimization_barrier(jnp.squeeze(y, axis=indexer.newaxis_dims))'
# ///
"""Under jit, shifting an intermediate down one row and then reshaping it is done in
place, so the first row is smeared over the others.

https://github.com/openxla/xla/issues/49176
"""
import jax
import numpy as np


def shift(v):
    v = v * 2
    return v.at[1:].set(v[:-1])[None]

v = np.arange(15, dtype=np.float32).reshape(5, 3)
np.testing.assert_array_equal(jax.jit(shift)(v), 2 * v[[0, 0, 1, 2, 3]][None])
