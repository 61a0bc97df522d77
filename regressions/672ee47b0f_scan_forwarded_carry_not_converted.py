# /// transfuzz
# format = 2
# title = "lax.scan returns a carry that the body does not change as the original NumPy array, not as a jax.Array"
# source = "https://github.com/jax-ml/jax/commit/672ee47b0f"
# culprit = "672ee47b0f9135bc93ed13310a6453a3afb3da13"
# kind = "bug"
# needs = ["jax.Array"]
# measured_from = "0.3.18"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.6.1"
# signature = "AssertionError: (<class 'numpy.ndarray'>"
#
# [[works]]
# old = "c[1]), None)"
# new = "c[1] + 0), None)"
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

Such a carry is moved to the loop's constants, and put back among the results without being converted.
jax#4526 fixed its like in 2020.
"""
import jax
import numpy as np
from jax import lax

(_, kept), _ = lax.scan(lambda c, _: ((c[0] + c[1], c[1]), None), (np.zeros(2), np.ones(2)), None, length=3)
assert isinstance(kept, jax.Array) and kept.dtype == np.float32, (type(kept), kept.dtype)
