# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/39219"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.10"
# signature = "for 'stop_gradient' not implemented"
#
# [[pattern]]
# nesting = "grad|vjp > vmap > custom_jvp > cond"
# signature = 'NotImplementedError: Transpose rule'
#
# [[pattern]]
# nesting = "linear_transpose > vmap > cond"
# signature = 'NotImplementedError: Transpose rule'
#
# [[patch]]
# module = "jax._src.interpreters.ad"
# old = "def get_primitive_transpose(p):"
# new = '''
# def get_primitive_transpose(p):
#   if p.name == "stop_gradient":
#     return lambda ct, x: [Zero(x.aval)]'''
# ///
"""grad over vmap over a custom_jvp whose rule holds a cond with a mapped predicate.

Batching the cond puts stop_gradient on every operand, tangents included, and that has no transpose.
So linear_transpose of a batched cond fails too.
https://github.com/jax-ml/jax/issues/39219
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def ramp(x):
    return lax.cond(x > 0, lambda v: 3 * v, lambda v: 0.5 * v, x)


custom = jax.custom_jvp(ramp)
custom.defjvp(lambda primals, tangents: jax.jvp(ramp, primals, tangents))
slopes = jax.grad(lambda xs: jax.vmap(custom)(xs).sum())(jnp.array([-1.0, 2.0]))
np.testing.assert_allclose(slopes, [0.5, 3.0])
