# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.hijax.HiPrim"]
# measured_on = ["cpu"]
# measured_from = "0.11.2"
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# traits = ["hijax type"]
# signature = '^AssertionError \[ad.py:maybe_linearize_tracer'
#
# [[pattern]]
# nesting = "hi_primitive"
# signature = '^AssertionError \[ad.py:maybe_linearize_tracer'
#
# [[patch]]
# module = "jax._src.interpreters.ad"
# old = "assert type(tangent) is Zero return primal"
# new = "return primal"
# ///
"""linearize fails an assertion if it meets a hijax primitive of a constant, whose rule instantiates zero
tangents.

JAX calls the rule although no tangent is nonzero, and then asserts that what the rule gives is a
symbolic zero.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import hijax


class Double(hijax.HiPrim):
    def __init__(self, x):
        self.in_avals, self.out_aval, self.params = (jax.typeof(x),), jax.typeof(x), {}
        super().__init__()

    def expand(self, x):
        return 2 * x

    def lin(self, nonzero, x):
        return self(x), None

    def linearized(self, _, tangent):
        return 2 * hijax.instantiate_zeros(tangent)

one = jnp.ones(())
_, push = jax.linearize(lambda x: x * Double(one)(one), one)
np.testing.assert_allclose(push(one), 2)
