# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.32"
# rewrites = ["no optimize_remat"]
#
# [[affected]]
# first = "0.4.32"
# fixed = "0.4.36"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.7.2"
# signature = "AssertionError: Unreachable"
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
#
# [[pattern]]
# nesting = "custom_vjp"
# traits = ["optimize_remat"]
# signature = '^UnexpectedTracerError: .*\[mlir.py:_ir_constant'
#
# [[pattern]]
# nesting = "vmap > custom_vjp"
# traits = ["optimize_remat", "custom_vjp closes over batched"]
# signature = '^UnexpectedTracerError'
# ///
"""A custom_vjp with optimize_remat that closes over a tracer of jit leaks it, if no residual is used.

`_remat_opt_dce` then swaps fwd for the function itself, which it traces only now, and keeps what that closes
over as constants of the new jaxpr. Without optimize_remat it works.
"""
import jax
import numpy as np


@jax.jit
def value_only(x, scale):
    scaled = jax.custom_vjp(lambda v: v * scale)
    scaled.defvjp(lambda v: (v * scale, None), lambda _, ct: (ct,), optimize_remat=True)
    return jax.vjp(scaled, x)[0]


np.testing.assert_allclose(value_only(2.0, 3.0), 6.0)
