# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.pallas.pallas_call"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no empty axis"]
#
# [[affected]]
# signature = "TypeError: slice slice_sizes must be less than or equal to operand shape, got slice_sizes"
#
# [[pattern]]
# nesting = "pallas_call"
# traits = ["empty array"]
# signature = '\[slicing.py:_dynamic_slice_shape_rule'
# ///
"""vmap over an empty axis of an interpreted pallas_call raises.

The interpreter slices a block of one example out of the empty array, though its grid has no step.
"""
import jax
import jax.numpy as jnp
from jax.experimental import pallas


def copy(x_ref, out_ref):
    out_ref[...] = x_ref[...]


copied = pallas.pallas_call(copy, jax.ShapeDtypeStruct((2,), "float32"), interpret=True)

assert jax.vmap(copied)(jnp.zeros((0, 2))).shape == (0, 2)
