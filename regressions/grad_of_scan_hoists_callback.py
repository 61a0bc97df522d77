# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "calls in place of 2"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > scan"
# signature = '^wrong number of calls'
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
"""Under grad, a scan makes a callback once if its operands are the same in each step.

_scan_known_hoisting moves it out of the loop, like any op that depends on no carry and no xs.
"""
import jax
import jax.numpy as jnp
from jax import lax

calls, constant = [], jnp.array(1.0)

def step(total, x):
    jax.debug.callback(calls.append, constant)
    return total + x, None

jax.grad(lambda xs: lax.scan(step, 0.0, xs)[0])(jnp.ones(2))
jax.effects_barrier()
assert len(calls) == 2, f"{len(calls)} calls in place of 2"
