# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref", "jax.ds"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TracerBoolConversionError: Attempted boolean conversion of traced array with shape"
#
# [[pattern]]
# nesting = "new_ref"
# signature = '^TracerBoolConversionError'
#
# [[pattern]]
# nesting = "with_refs"
# signature = '^TracerBoolConversionError'
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = "if idx.is_dynamic_start or idx.is_dynamic_size: return False if idx.start != 0"
# new = '''if idx.is_dynamic_start or idx.is_dynamic_size or hasattr(idx.start, "sharding"):
#   return False
# if idx.start != 0'''
# ///
"""Reading a ref with jax.ds raises if the start is an array and the size is that of the whole axis.

Slice.is_dynamic_start takes a concrete array for a static dimension. _is_trivial_indexer compares it
with 0 under a trace, and branches on the result.
"""
import jax
import jax.numpy as jnp
import numpy as np

ref = jax.new_ref(jnp.array([1.0, 2.0]))
np.testing.assert_allclose(ref[jax.ds(jnp.array(0), 2)], [1, 2])
