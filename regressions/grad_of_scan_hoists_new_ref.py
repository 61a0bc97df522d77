# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "Cannot lower jaxpr with effects"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > scan > new_ref"
# signature = '^ValueError: Cannot lower jaxpr with effects'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "def _scan_known_hoisting(jaxpr_known, known_consts, num_res):"
# new = '''def _scan_known_hoisting(jaxpr_known, known_consts, num_res):
#   if jaxpr_known.effects or any(eqn.effects for eqn in jaxpr_known.eqns):
#     return jaxpr_known, known_consts, [False] * num_res, []'''
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "def _scan_known_hoisting(jaxpr_known, known_consts, num_ures, num_sres):"
# new = '''def _scan_known_hoisting(jaxpr_known, known_consts, num_ures, num_sres):
#   if jaxpr_known.effects or any(eqn.effects for eqn in jaxpr_known.eqns):
#     return jaxpr_known, known_consts, [False] * num_ures, []'''
# ///
"""jit of the gradient of a scan raises if its body makes a ref from a constant, and writes to it.

_scan_known_hoisting moves the making of the ref out of the loop.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

constant = jnp.array(0.0)

def step(carry, _):
    ref = jax.new_ref(constant)
    ref[...] = carry
    return jax.freeze(ref), None

np.testing.assert_allclose(jax.jit(jax.grad(lambda x: lax.scan(step, x, None, length=2)[0]))(1.0), 1)
