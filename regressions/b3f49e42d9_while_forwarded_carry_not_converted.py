# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/commit/b3f49e42d9"
# kind = "bug"
# measured_from = "0.3.18"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.6.0"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "while_loop"
# signature = '^not a JAX array'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "outs, new_body_consts)"
# new = "outs, [lax.asarray(x) for x in new_body_consts])"
# ///
"""while_loop hands back a carry that the body never changes as the very object passed in, so a float64
NumPy array comes out where the same call under jit gives a float32 jax.Array.
Introduced by https://github.com/jax-ml/jax/commit/b3f49e42d9 (no report found)
"""
import jax
import numpy as np
from jax import lax

_, kept = lax.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1]), (0, np.ones(2)))
assert isinstance(kept, jax.Array) and kept.dtype == np.float32, (type(kept), kept.dtype)
