# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.hijax.HiPrim"]
# measured_on = ["cpu"]
# measured_from = "0.11.2"
# rewrites = ["no hijax type"]
#
# [[affected]]
# signature = "AttributeError: 'Box' object has no attribute 'val'"
#
# [[pattern]]
# nesting = "custom_linear_solve"
# traits = ["hijax type"]
# signature = "^AttributeError: 'Box' object has no attribute 'val'"
#
# [[pattern]]
# nesting = "custom_linear_solve"
# traits = ["hijax type"]
# signature = '^AssertionError \[partial_eval.py:lower_jaxpr'
# ///
"""Under jit, custom_linear_solve raises if its functions close over a value of a hijax type.

Its primitive does not count itself as high, so its equation is kept as it is when such types are
lowered.
"""
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import hijax


@dataclass(frozen=True)
class Box:
    array: jax.Array

@dataclass(frozen=True)
class BoxType(hijax.HiType):
    array: hijax.ShapedArray

    def lo_ty(self):
        return [self.array]

    def lower_val(self, box):
        return [box.array]

    def raise_val(self, array):
        return Box(array)

class Open(hijax.HiPrim):
    def __init__(self, box):
        self.in_avals, self.out_aval, self.params = (jax.typeof(box),), jax.typeof(box).array, {}
        super().__init__()

    def expand(self, box):
        return box.array

@jax.jit
def solved(box, b):
    return lax.custom_linear_solve(lambda x: Open(box)(box) * x, b, lambda f, b: b / f(1.0))

hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))
np.testing.assert_allclose(solved(Box(jnp.float32(2)), jnp.float32(6)), 3)
