# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.0"
# signature = "TypeError: 'NoneType' object is not iterable"
#
# [[pattern]]
# nesting = "with_refs"
# signature = '^TypeError.*\[slicing.py:_slice_transpose_fancy'
#
# [[patch]]
# module = "jax._src.lax.slicing"
# old = "slices = map(_slice, start_indices, limit_indices, strides)"
# new = "slices = map(_slice, start_indices, limit_indices, strides or (1,) * len(start_indices))"
# ///
"""The gradient of a slice without strides cannot be added to a ref.

_slice_transpose_fancy iterates over `strides`, which is then None.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

_, pull_back = jax.vjp(lambda x: lax.slice(x, (1,), (3,)), jnp.arange(3.0))
gradient = jax.new_ref(jnp.zeros(3))
pull_back.with_refs(gradient)(jnp.ones(2))
np.testing.assert_allclose(gradient[...], [0, 1, 1])
