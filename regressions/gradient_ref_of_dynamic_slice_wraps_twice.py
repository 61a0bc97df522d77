# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "with_refs"
# traits = ["dynamic_slice"]
# signature = '^wrong value'
#
# [[patch]]
# module = "jax._src.lax.slicing"
# old = "operand.ref.addupdate(out_ct, tuple(map(ds, start_indices, slice_sizes)))"
# new = "operand.ref.addupdate(out_ct, tuple(ds(lax.max(i, lax._zero(i)), n) for i, n in zip(start_indices, slice_sizes)))"
# ///
"""with_refs adds the gradient of a dynamic_slice in the wrong place if its start is far below zero.

dynamic_slice adds the length to a negative start once, and clamps. The write to the ref adds it again.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@jax.jit
def gradients(x):
    _, pull_back = jax.vjp(lambda x: lax.dynamic_slice(x, (jnp.array(-5),), (2,)), x)
    total = jax.new_ref(jnp.zeros(3))
    pull_back.with_refs(total)(jnp.ones(2))
    return total[...], pull_back(jnp.ones(2))[0]


np.testing.assert_allclose(*gradients(jnp.arange(3.0)))
