# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/pull/40875"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.2"
# signature = "ShardingTypeError: select cases must have the same shardings, got"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# signature = '\[lax.py:_select_sharding_rule'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "return select(gt_mask, ones, select(eq_mask, half, zeros))"
# new = "return gt_mask.astype(x.dtype) + eq_mask.astype(x.dtype) / 2"
# ///
"""Outside a jit, the gradient of lax.max or lax.min raises if an operand is explicitly sharded.

The rule selects among arrays that it makes with full_like. While it is linearized, a fill value is
a tracer, and `full` then drops the concrete sharding that it is given.
"""
import jax
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(np.array([-1, 1], "float32"), P("x"))

np.testing.assert_array_equal(jax.grad(lambda x: lax.max(x, 0.0).sum())(x), [0, 1])
