# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.hijax.HiPrim"]
# measured_on = ["cpu"]
# measured_from = "0.11.2"
#
# [[affected]]
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > cond"
# traits = ["hijax type"]
# signature = '^UnexpectedTracerError|^TypeError: No constant handler'
#
# [[patch]]
# module = "jax._src.ad_util"
# old = "return aval.raise_val(*map(empty_like_aval, aval.lo_ty()))"
# new = "return aval.vspace_zero()"
# ///
"""The gradient of a cond leaks a tracer if a branch saves a value of a hijax type for the backward pass.

The other branch needs a filler for it. empty_like_aval builds that around tracers, and it becomes a constant.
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
        return [box.array]

    def raise_val(self, array):
        return Box(array)

    def to_tangent_aval(self):
        return self

    def vspace_zero(self):
        return Convert(self.array, self)(jnp.zeros(self.array.shape))

class Convert(hijax.HiPrim):
    def __init__(self, source, target):
        self.in_avals, self.out_aval, self.params = (source,), target, {"target": target}
        super().__init__()

    def expand(self, x):
        return x.array if isinstance(x, Box) else Box(x)

hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))
scalar = jax.typeof(jnp.float32(0))
pack, unpack = Convert(scalar, BoxType(scalar)), Convert(BoxType(scalar), scalar)

sine = jax.custom_vjp(jnp.sin)
sine.defvjp(lambda x: (sine(x), pack(jnp.cos(x))), lambda box, ct: (ct * unpack(box),))
np.testing.assert_allclose(jax.grad(lambda x: jax.lax.cond(x < 1, sine, jnp.cos, x))(jnp.float32(0)), 1)
