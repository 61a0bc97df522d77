# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.8.0"
# signature = "AssertionError"
#
# [[affected]]
# first = "0.11.2"
# signature = "AttributeError: 'TypedNdArray' object has no attribute 'committed'"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > new_ref"
# signature = 'has no attribute .committed. \[core.py:_ref_impl'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "(init_val,), (init_dot,) = primals, tangents"
# new = '''
# (init_val,), (init_dot,) = primals, tangents
# if not dtypes.issubdtype(core.typeof(init_val).dtype, np.inexact):
#   ref = core.ref_p.bind(init_val, memory_space=memory_space, kind=kind, pin=pin)
#   return ref, ad_util.Zero(core.typeof(ref).to_tangent_aval())'''
# ///
"""Outside jit, jvp raises if the function makes a ref of integers.

The ref gets a tangent ref of float0 zeros, which are no JAX array, and `_ref_impl` asks whether they are
committed to a device.
"""
import jax
import jax.numpy as jnp
import numpy as np


def counted(x):
    calls = jax.new_ref(jnp.int32(3))
    return x * calls[...]


np.testing.assert_allclose(jax.jvp(counted, (1.0,), (1.0,))[1], 3.0)
