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
# old = "bwd = batch_custom_vjp_bwd("
# new = '''
# def with_shared_cotangents_split(rule, *args):
#   size, first = self.axis_data.size, len(args) - out_trees()[0].num_leaves
#   def split(ct):
#     if isinstance(ct, (Zero, SymbolicZero)) or typeof(ct).dtype.kind not in "fc":
#       return ct
#     is_shared = core.trace_ctx.trace.to_batch_info(ct)[1] is None
#     return ct * BatchTracer(core.trace_ctx.trace, np.ones(size, typeof(ct).dtype) / size, 0) if is_shared else ct
#   return rule(*args[:first], *map(split, args[first:]))
# bwd = lu.transformation2(with_shared_cotangents_split)(bwd)
# bwd = batch_custom_vjp_bwd('''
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
