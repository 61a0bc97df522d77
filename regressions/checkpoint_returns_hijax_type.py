# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.hijax.HiType"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no hijax type"]
#
# [[affected]]
# fixed = "0.12.1"
# signature = "lower_val was given no box"
#
# [[pattern]]
# nesting = "checkpoint"
# traits = ["hijax type"]
# signature = '^AttributeError: \w+Tracer has no attribute array'
#
# [[pattern]]
# nesting = "grad|vjp > checkpoint"
# traits = ["hijax type"]
# signature = '^ValueError: Expected cotangent type \[ad.py:ct_check'
# ///
"""Under jit, a checkpoint cannot return a value of a hijax type.

The type is asked to lower a tracer, in place of its value. In the same releases, the gradient by such a value
raises if a checkpoint closes over it.
"""
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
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
        assert isinstance(box, Box), "lower_val was given no box"
        return [box.array]

    def raise_val(self, array):
        return Box(array)

hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))
np.testing.assert_allclose(jax.jit(jax.checkpoint(lambda box: box))(Box(jnp.ones(2))).array, [1, 1])
