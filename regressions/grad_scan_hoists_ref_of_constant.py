# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp > scan > new_ref"
# signature = '^wrong value'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = '''consts = [pe.PartialVal.unknown(a) if isinstance(a := typeof(c), AbstractRef)
# else pe.PartialVal.known(c) for c in known_consts]'''
# new = '''if core.internal_mutable_array_effect in jaxpr_known.effects:
#   return jaxpr_known, known_consts, [False] * locals().get("num_res", locals().get("num_ures")), []
# consts = [pe.PartialVal.unknown(a) if isinstance(a := typeof(c), AbstractRef)
#           else pe.PartialVal.known(c) for c in known_consts]'''
# ///
"""Under grad, a scan loses what its body writes to a ref that it makes from a constant, with no error.

The ref is taken for the same in every step, and moved out of the loop together with its read.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

zero = jnp.zeros(())

def step(carry, _):
    ref = jax.new_ref(zero)
    ref[...] = carry
    return ref[...], None

value, _ = jax.value_and_grad(lambda x: lax.scan(step, x, length=2)[0])(1.0)
np.testing.assert_allclose(value, 1)
