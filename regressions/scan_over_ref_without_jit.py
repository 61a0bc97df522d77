# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Attempting to pass a Ref"
#
# [[pattern]]
# nesting = "new_ref > scan"
# signature = '^ValueError: Attempting to pass a Ref'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "xs_slice = xs_flat.map(lambda x: slicing.index_in_dim(x, i, keepdims=False))"
# new = '''
# from jax._src.state.types import RefIndexer
# xs_slice = xs_flat.map(lambda x: RefIndexer(x)[i] if isinstance(typeof(x), AbstractRef) else slicing.index_in_dim(x, i, keepdims=False))'''
# ///
"""scan takes a ref as its xs, but under disable_jit it raises.

Its Python loop slices the xs with index_in_dim, which takes no ref.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

total = lambda ref: lax.scan(lambda carry, row: (carry + row[...], None), 0.0, ref)[0]
ref = jax.new_ref(jnp.array([1.0, 2.0]))
np.testing.assert_allclose(total(ref), 3)
with jax.disable_jit():
    np.testing.assert_allclose(total(ref), 3)
