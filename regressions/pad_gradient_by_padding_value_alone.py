# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.1"
# signature = "TypeError: Error interpreting argument to reduce_sum as a JAX value"
#
# [[pattern]]
# nesting = "grad|linear_transpose|vjp"
# traits = ["pad"]
# signature = '^TypeError: Error interpreting argument to reduce_sum'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "t_padv = sub(total(t), total(t_operand)) if"
# new = "t_padv = sub(total(t), total(t_op())) if"
# ///
"""The gradient of lax.pad by its padding value raises, unless the operand is differentiated too.

The transpose rule subtracts the operand's cotangent, which it has not computed.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

np.testing.assert_allclose(jax.grad(lambda value: lax.pad(jnp.ones(2), value, [(1, 0, 0)]).sum())(0.5), 1)
