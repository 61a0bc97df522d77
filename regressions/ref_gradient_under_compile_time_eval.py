# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AttributeError: 'Ref' object has no attribute 'ref'"
#
# [[pattern]]
# nesting = "grad|vjp > ensure_compile_time_eval > new_ref"
# signature = "^AttributeError: 'Ref' object has no attribute 'ref'"
#
# [[pattern]]
# nesting = "grad|vjp > ensure_compile_time_eval > with_refs"
# signature = '^AttributeError: .* has no attribute .?ref'
#
# [[patch]]
# module = "jax._src.core"
# old = "with config.eager_constant_folding(True):"
# new = "if True:"
# ///
"""Under ensure_compile_time_eval, the gradient of adding to a ref raises an AttributeError.

The transpose rule of addupdate meets the ref itself, where it expects an accumulator.
"""
import jax
import jax.numpy as jnp
import numpy as np


def total(x):
    with jax.ensure_compile_time_eval():
        ref = jax.new_ref(jnp.zeros(2))
        jax.ref.addupdate(ref, 0, x)
        y = ref[...]
    return y.sum()

np.testing.assert_allclose(jax.grad(total)(1.0), 1)
