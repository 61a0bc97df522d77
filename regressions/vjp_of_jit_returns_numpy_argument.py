# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: it is no jax.Array"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > jit"
# signature = '^not a JAX array'
#
# [[patch]]
# module = "jax._src.pjit"
# old = '''fwd if isinstance(os, UnspecifiedValue) and ol is None else None
# for os, ol, fwd in zip(out_shardings, out_layouts, in_fwd_primal)'''
# new = "None for _ in in_fwd_primal"
# ///
"""Under vjp, a jit that returns its NumPy argument unchanged gives no jax.Array, as it does by itself.

Its rule for linearize forwards that argument past the compiled call.
"""
import jax
import numpy as np

same, x = jax.jit(lambda x: x), np.ones(2, "float32")

assert isinstance(same(x), jax.Array)
assert isinstance(jax.vjp(same, x)[0], jax.Array), "it is no jax.Array"
