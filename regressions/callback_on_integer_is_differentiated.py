# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.pure_callback"]
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.34"
# fixed = "0.5.0"
# signature = "ValueError: Pure callbacks do not support JVP"
#
# [[affected]]
# first = "0.7.0"
# signature = "ValueError: Pure callbacks do not support JVP"
#
# [[pattern]]
# nesting = "custom_vjp"
# traits = ["integer output", "pure_callback"]
# signature = '^ValueError: Pure callbacks do not support JVP'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > new_ref"
# traits = ["pure_callback"]
# signature = '^ValueError: Pure callbacks do not support JVP'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > export"
# traits = ["pure_callback"]
# signature = '^ValueError: Pure callbacks do not support JVP'
#
# [[patch]]
# module = "jax._src.callback"
# old = "def pure_callback_jvp_rule(*args, **kwargs):"
# new = '''def pure_callback_jvp_rule(*args, **kwargs):
#   if all(type(t) is ad.Zero or core.typeof(t).dtype == dtypes.float0 for t in args[1]):
#     outs = pure_callback_p.bind(*args[0], **kwargs)
#     return outs, [ad.Zero(core.typeof(x).to_tangent_aval()) for x in outs]'''
# ///
"""grad raises at a pure_callback of an integer, if that came out of a custom_vjp or a ref.

Both give the integer a float0 tangent that counts as not zero, so the JVP rule of the callback runs, and
refuses. The same integer from a cast works.
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_vjp
def with_count(x):
    return x, jnp.int32(3)


with_count.defvjp(lambda x: (with_count(x), None), lambda _, ct: (ct[0],))


def loss(x):
    x, count = with_count(x)
    return x * jax.pure_callback(np.negative, jax.ShapeDtypeStruct((), jnp.int32), count)


np.testing.assert_allclose(jax.grad(loss)(1.0), -3.0)
