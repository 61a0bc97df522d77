# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/33322"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.12.0"
# signature = "ValueError: Out of bound slice"
#
# [[pattern]]
# nesting = "new_ref"
# traits = ["empty array"]
# signature = '^ValueError: Out of bound slice'
#
# [[pattern]]
# nesting = "with_refs"
# signature = '^ValueError: Out of bound slice'
#
# [[patch]]
# module = "jax._src.state.indexing"
# old = "if value >= s:"
# new = "if value >= s and not (isinstance(idx.size, int) and idx.size == 0):"
# ///
"""A ref with an empty axis cannot be indexed along another axis, as the array can.

The indexer fills in a whole slice for the empty axis, and then finds its start out of bounds, as it does
that of any empty slice at the end.
https://github.com/jax-ml/jax/issues/33322
"""
import jax
import jax.numpy as jnp

ref = jax.new_ref(jnp.zeros((2, 0)))
assert ref[0].shape == (0,)
