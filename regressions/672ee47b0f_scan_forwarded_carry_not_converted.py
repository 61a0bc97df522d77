# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/commit/672ee47b0f"
# kind = "bug"
# needs = ["jax.Array"]
# measured_from = "0.3.18"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.6.1"
# signature = "AssertionError: (<class 'numpy.ndarray'>"
#
# [[pattern]]
# nesting = "scan"
# signature = 'not a JAX array'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "out, new_consts)"
# new = "out, [lax.asarray(x) for x in new_consts])"
# ///
"""scan hands back a carry that the body never changes as the very object passed in, so a float64 NumPy
array comes out where every other carry, and the same call under jit, gives a float32 jax.Array.
Introduced by https://github.com/jax-ml/jax/commit/672ee47b0f (no report found; #4526 fixed its like in 2020)
"""
import jax
import numpy as np
from jax import lax

(_, kept), _ = lax.scan(lambda c, _: ((c[0] + c[1], c[1]), None), (np.zeros(2), np.ones(2)), None, length=3)
assert isinstance(kept, jax.Array) and kept.dtype == np.float32, (type(kept), kept.dtype)
