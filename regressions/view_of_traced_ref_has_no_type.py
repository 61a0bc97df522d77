# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TypeError: Cannot transform type"
#
# [[pattern]]
# nesting = "new_ref"
# signature = '^TypeError: Cannot transform type'
#
# [[patch]]
# module = "jax._src.state.types"
# old = "elif type(ref) in core.pytype_aval_mappings:"
# new = "elif type(ref) in core.pytype_aval_mappings or isinstance(ref, core.Tracer):"
# ///
"""Under an eager vmap or derivative, a view of a ref cannot be indexed.

TransformedRef.type takes the type of its ref only if that is of a registered class. These tracers are not,
so the tracer itself is handed on as the type.
"""
import jax
import jax.numpy as jnp
import numpy as np


def last(row):
    return jax.new_ref(row).at[1:][1]


np.testing.assert_allclose(jax.jvp(last, (jnp.arange(3.0),), (jnp.arange(3.0),))[1], 2)
