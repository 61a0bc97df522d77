# /// transfuzz
# format = 2
# source = "https://docs.jax.dev/en/latest/301/custom-derivatives.html#jax-301-vmap-shared-outputs"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.12.0"
# signature = "Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp > vmap > custom_vjp"
# traits = ["rule for several outputs"]
# signature = '^wrong value$'
#
# [[pattern]]
# nesting = "grad|vjp > vmap > custom_vjp"
# traits = ["rule scaled by an argument"]
# signature = '^wrong value$'
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "fwd_in_dims = [d for in_dim in in_dims for d in [in_dim, None]]"
# new = '''
# if any(d is not None for d in in_dims):
#   spread = [d is None and type(typeof(x)) is core.ShapedArray for x, d in zip(in_vals, in_dims)]
#   with core.set_current_trace(self.parent_trace):
#     in_vals = [bdim_at_front(x, None, self.axis_data.size) if s else x for x, s in zip(in_vals, spread)]
#   in_dims = tuple(0 if s else d for d, s in zip(in_dims, spread))
# fwd_in_dims = [d for in_dim in in_dims for d in [in_dim, None]]'''
# ///
"""grad over vmap over a custom_vjp with one output that is mapped and one that is not.

The cotangent of the unmapped output is summed over the batch, handed to bwd for each example, and summed
again, so the gradient is silently wrong. Later releases refuse the program, which counts as a fix.
"""
import sys

import jax
import jax.numpy as jnp
import numpy as np

scale = jax.custom_vjp(lambda x, gain: (x * gain, 2 * gain))
scale.defvjp(
    lambda x, gain: (scale(x, gain), (x, gain)),
    lambda saved, cts: (saved[1] * cts[0], saved[0] * cts[0] + 2 * cts[1]),
)


def total(gain):
    scaled, doubled = jax.vmap(scale, (0, None))(jnp.array([1.0, 2.0, 3.0]), gain)
    return scaled.sum() + doubled.sum()


try:
    slope = jax.grad(total)(0.5)
except ValueError as error:
    if "shared across the batch" in str(error):
        sys.exit(0)
    raise
np.testing.assert_allclose(slope, 12.0)
