# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.1"
# signature = "ValueError: foreach() argument"
#
# [[pattern]]
# nesting = "checkify"
# signature = '^ValueError.*\[(core.py:eval_jaxpr|custom_derivatives.py|pjit.py|ad.py|loops.py)'
#
# [[patch]]
# module = "jax._src.checkify"
# old = '''err_vals, err_tree = jtu.tree_flatten(in_err)
# dbg = call_jaxpr.debug_info'''
# new = '''err_vals, err_tree = jtu.tree_flatten(in_err)
# avals = map(core.typeof, [*err_vals, *in_vals])
# effects = jaxpr_to_checkify_jaxpr(CheckifyContext(), call_jaxpr, enabled_errors, err_tree, *avals)[2]
# err_vals, err_tree = jtu.tree_flatten(in_err._add_placeholder_effects(effects))
# dbg = call_jaxpr.debug_info'''
# ///
"""grad of jit of checkify raises if a custom_jvp function, such as softmax, holds the first check of its kind.

The checked function returns a place for the new kind of error, but its JVP rule passes on only those that came
in.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify

checked = jax.jit(checkify.checkify(jax.nn.softmax, errors=checkify.float_checks))

def first(x):
    _, probabilities = checked(x)
    return probabilities[0]

np.testing.assert_allclose(jax.grad(first)(jnp.ones(2)), [0.25, -0.25])
