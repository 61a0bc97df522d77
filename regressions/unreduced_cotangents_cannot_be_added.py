# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.1"
# signature = "AttributeError: 'jaxlib._jax.ArrayImpl' object has no attribute 'normalize'"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = "has no attribute 'normalize' \\[core.py:typematch"
#
# [[pattern]]
# nesting = "linear_transpose"
# signature = "has no attribute 'normalize' \\[core.py:typematch"
#
# [[patch]]
# module = "jax._src.ad_util"
# old = "assert core.typematch(lo_x, lo_y), (lo_x, lo_y)"
# new = "assert core.typematch(typeof(lo_x), typeof(lo_y)), (lo_x, lo_y)"
# ///
"""grad by a reduced value that is used twice raises outside jit.

Its cotangents are unreduced, and _add_jaxvals_to_lojax gives typematch their values in place of their
types.
"""
import jax
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(1.0, P(reduced={"x"}))
np.testing.assert_allclose(reshard(jax.grad(lambda x: x + x)(x), P()), 2)
