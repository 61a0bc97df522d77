# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.hijax.HiType"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AttributeError: 'BoxType' object has no attribute 'mat'"
#
# [[pattern]]
# nesting = "cond"
# traits = ["hijax type"]
# signature = 'has no attribute .mat.'
#
# [[patch]]
# module = "jax._src.lax.control_flow.conditionals"
# old = "b0_mat = [o.mat for o in branches[0].out_avals]"
# new = "b0_mat = [getattr(o, \"mat\", None) for o in branches[0].out_avals]"
#
# [[patch]]
# module = "jax._src.lax.control_flow.conditionals"
# old = "b_mat = [o.mat for o in branch.out_avals]"
# new = "b_mat = [getattr(o, \"mat\", None) for o in branch.out_avals]"
# ///
"""A cond cannot return a value of a hijax type.

_cond_abstract_eval reads the manual axis type of every output, which only arrays have. scan had the same
fault (https://github.com/jax-ml/jax/issues/39700).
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


hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))
choose = jax.jit(lambda first, a, b: jax.lax.cond(first, lambda a, b: a, lambda a, b: b, a, b))
np.testing.assert_allclose(choose(True, Box(jnp.ones(2)), Box(jnp.zeros(2))).array, [1, 1])
