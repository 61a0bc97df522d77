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
# signature = "TypeError: zeros_like requires ndarray or scalar arguments"
#
# [[pattern]]
# nesting = "grad|vjp > odeint"
# traits = ["hijax type"]
# signature = 'zeros_like'
# ///
"""The gradient of odeint raises if its function closes over a traced value of a hijax type.

The backward pass takes all that it has hoisted from the closure for arrays.
"""
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import hijax
from jax.experimental.ode import odeint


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

    def to_tangent_aval(self):
        return self

class Open(hijax.HiPrim):
    def __init__(self, box):
        self.in_avals, self.out_aval, self.params = (jax.typeof(box),), jax.typeof(box).array, {}
        super().__init__()

    def expand(self, box):
        return box.array

@jax.jit
def slope(box, start):
    return jax.grad(lambda y: odeint(lambda y, t: Open(box)(box) * y, y, jnp.arange(2.0))[1])(start)

hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))
np.testing.assert_allclose(slope(Box(jnp.float32(1)), jnp.float32(1)), np.e, rtol=1e-3)
