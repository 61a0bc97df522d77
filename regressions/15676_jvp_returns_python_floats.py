# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/15676"
# kind = "bug"
# measured_from = "0.3.18"
# measured_on = ["cpu"]
# rewrites = ["JAX arrays"]
#
# [[affected]]
# first = "0.3.18"
# fixed = "0.4.14"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "jvp"
# signature = '^not a JAX array'
# ///
"""jvp of a function that only converts its Python scalar argument to an array returns Python floats,
not arrays, for both the value and the tangent.
https://github.com/jax-ml/jax/issues/15676
"""
import jax
import jax.numpy as jnp

outs = jax.jvp(lambda v: jnp.asarray(v), (0.75,), (4.0,))
assert all(isinstance(out, jax.Array) for out in outs), [type(out) for out in outs]
