# /// transfuzz
# format = 2
# title = "Writing a Python complex or a weakly typed tangent to a ref outside jit: Unable to replace an Array with an Array of different weak_type"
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
# [[works]]
# old = "ref[...] = 1j"
# new = "ref[...] = jnp.complex64(1j)"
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
"""Outside jit, writing a Python complex number to a ref raises. So does jvp of a write, if the tangent is a Python
scalar and the primal is not.

A write to the whole ref gives its buffer the weak type of the value, which jaxlib refuses. `_maybe_implicit_cast`
prevents that for real numbers, but not for complex ones, and tangents do not pass through it.
"""
import jax
import jax.numpy as jnp
import numpy as np

ref = jax.new_ref(jnp.zeros((), jnp.complex64))
ref[...] = 1j
np.testing.assert_allclose(ref[...], 1j)
