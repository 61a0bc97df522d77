# /// transfuzz
# format = 2
# title = "grad of a jit with donate_argnums: RuntimeError: Array has been deleted, if the backward pass needs the argument"
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.Array"]
# measured_on = ["cpu"]
# measured_from = "0.4.26"
# rewrites = ["no donation"]
#
# [[affected]]
# first = "0.4.26"
# signature = "RuntimeError: Array has been deleted with shape"
#
# [[works]]
# old = "jax.grad(square)"
# new = "jax.jit(jax.grad(square))"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > jit"
# traits = ["donation"]
# signature = 'Array has been deleted|buffer has been deleted or donated'
# ///
"""grad of a jit that donates an argument raises if the backward pass needs that argument.

Linearization forwards the argument as a residual instead of returning a copy, and the forward pass still
donates it.
"""
import jax
import jax.numpy as jnp
import numpy as np

square = jax.jit(lambda x: x * x, donate_argnums=0)
np.testing.assert_allclose(jax.grad(square)(jnp.array(3.0)), 6.0)
