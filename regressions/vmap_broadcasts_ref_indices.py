# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "NotImplementedError: Batching rule for 'broadcast_to' not implemented"
#
# [[pattern]]
# nesting = "new_ref"
# signature = "Batching rule for 'broadcast_to' not implemented"
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "return broadcast_to_p.bind(a, shape=shape)"
# new = "return jnp.broadcast_to(a, shape)"
# ///
"""vmap raises if it maps one index of a ref, and that has to be broadcast against another array index.

NDIndexer broadcasts them with a primitive of its own, which has no batching rule.
"""
import jax
import jax.numpy as jnp
import numpy as np


def picked(row):
    return jax.new_ref(jnp.eye(2))[row, jnp.array([1, 0])]

np.testing.assert_allclose(jax.vmap(picked)(jnp.arange(2)), [[0, 1], [1, 0]])
