# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.1"
# signature = "NotImplementedError: No state discharge rule implemented for primitive: custom_vmap_call"
#
# [[pattern]]
# nesting = "custom_vmap > new_ref"
# signature = '^NotImplementedError: No state discharge rule implemented'
#
# [[pattern]]
# nesting = "custom_vmap > with_refs"
# signature = '^NotImplementedError: No state discharge rule implemented'
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = 'elif eqn.primitive in _discharge_rules:'
# new = '''
# elif eqn.primitive.name == "custom_vmap_call":
#   def rule(in_avals, out_avals, *args, call, **_):
#     return [None] * len(args), core.jaxpr_as_fun(discharge_state(call))(*args)
# elif eqn.primitive in _discharge_rules:'''
# ///
"""jit of a custom_vmap that makes a ref of its own raises, though the function is pure."""

import jax
import numpy as np
from jax.custom_batching import sequential_vmap


@sequential_vmap
def double(x):
    ref = jax.new_ref(x)
    ref[...] += x
    return ref[...]


np.testing.assert_allclose(jax.jit(double)(1.0), 2.0)
