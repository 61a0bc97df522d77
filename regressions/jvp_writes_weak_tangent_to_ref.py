# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.11.2"
# signature = "JaxRuntimeError: INVALID_ARGUMENT: Unable to replace an Array with an Array of different weak_type"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > new_ref"
# signature = '^JaxRuntimeError: INVALID_ARGUMENT \[pxla.py:__call__'
# ///
"""Outside jit, jvp of a write to a ref raises if the tangent is a Python scalar and the primal is not.

A write converts a weakly typed value, and goes by the primal's type. `_swap_jvp` then writes the tangent as it
is, which would change the type of the ref's buffer. No report found.
"""
import jax
import jax.numpy as jnp
import numpy as np


def through_ref(x):
    cell = jax.new_ref(jnp.zeros(()))
    cell[...] = x
    return cell[...]


np.testing.assert_allclose(jax.jvp(through_ref, (jnp.float32(2.0),), (1.0,)), [2.0, 1.0])
