# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no hijax type"]
#
# [[affected]]
# signature = "TypeError: asarray: expected ArrayLike, got"
#
# [[pattern]]
# nesting = "while_loop"
# traits = ["hijax type"]
# signature = '^TypeError: asarray \[lax.py:asarray'
#
# [[pattern]]
# nesting = "scan"
# traits = ["hijax type"]
# signature = "^AttributeError: 'Box' object has no attribute 'shape' \\[slicing.py:index_in_dim"
#
# [[pattern]]
# nesting = "scan"
# traits = ["hijax type"]
# signature = '^TracerArrayConversionError.*\[core.py:__array__'
#
# [[pattern]]
# nesting = "scan"
# traits = ["hijax type"]
# signature = "^AttributeError: .*has no attribute .?shape.? \\[(core.py:__getattr__|lax.py:broadcast_in_dim)"
# ///
"""Under disable_jit, a while_loop cannot carry a value of a hijax type.

Its Python loop converts each leaf of the carry to an array. That of scan likewise slices each leaf of its xs,
and stacks each of its ys.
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


hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))

def carried(box):
    return lax.while_loop(lambda state: state[0] < 1, lambda state: (state[0] + 1, state[1]), (0, box))[1]

np.testing.assert_allclose(jax.jit(carried)(Box(jnp.ones(2))).array, [1, 1])
with jax.disable_jit():
    np.testing.assert_allclose(carried(Box(jnp.ones(2))).array, [1, 1])
