# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.11.2"
# signature = "JaxRuntimeError: INVALID_ARGUMENT: Unable to replace an Array with an Array of different weak_type"
#
# [[pattern]]
# nesting = "new_ref"
# signature = '^JaxRuntimeError: INVALID_ARGUMENT \[pxla.py:__call__'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "x_tangent = ad_util.instantiate(x_tangent)"
# new = '''
# x_tangent = ad_util.instantiate(x_tangent)
# x_tangent = _maybe_implicit_cast(core.typeof(x_tangent).dtype, x_tangent)'''
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "if (aval.weak_type and"
# new = '''
# if aval.weak_type and aval.dtype == dtype:
#   return lax.convert_element_type(value, dtype)
# if (aval.weak_type and'''
# ///
"""Outside jit, jvp of a write to a ref raises if the tangent is a Python scalar and the primal is not.

A write gives the ref's buffer the weak type of the value, which jaxlib refuses. `_maybe_implicit_cast` mostly
prevents that, but not for tangents, and not for complex numbers, which fail with no jvp. No report found.
"""
import jax
import jax.numpy as jnp
import numpy as np


def through_ref(x):
    cell = jax.new_ref(jnp.zeros(()))
    cell[...] = x
    return cell[...]


np.testing.assert_allclose(jax.jvp(through_ref, (jnp.float32(2.0),), (1.0,)), [2.0, 1.0])
