# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.0"
# signature = "AttributeError: DynamicJaxprTracer has no attribute accum"
#
# [[pattern]]
# nesting = "grad|vjp > new_ref"
# signature = '^AttributeError: .* has no attribute .?accum'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = '''x_bar = swap_p.bind(ref_.inst().ref, ad_util.instantiate(g), *idx, **params)
# x.accum(x_bar)'''
# new = '''x_bar = swap_p.bind(ref_.inst().ref, ad_util.instantiate(g), *idx, **params)
# if isinstance(x, ad.GradAccum):
#   x.accum(x_bar)'''
# ///
"""Under jit, the gradient of a function that writes a constant to a ref raises an AttributeError.

The transpose rule of swap takes the constant for an accumulator.
"""
import jax
import jax.numpy as jnp
import numpy as np


def total(x):
    ref = jax.new_ref(jnp.zeros(2))
    ref[0] = jnp.ones(())
    return x * ref[...].sum()

np.testing.assert_allclose(jax.jit(jax.grad(total))(1.0), 1)
