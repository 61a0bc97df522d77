# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "ValueError: Reverse-mode differentiation does not work for lax.while_loop or lax.fori_loop with"
#
# [[pattern]]
# nesting = "grad|vjp > checkify > while_loop"
# signature = '^ValueError: Reverse-mode differentiation does not work'
# ///
"""The gradient of a checkified function raises for a while_loop whose result is behind stop_gradient.

It works without checkify.
"""
import jax
import numpy as np
from jax import lax
from jax.experimental import checkify


@checkify.checkify
def doubled(x):
    checkify.check(x > 0, "not positive")
    _, y = lax.while_loop(lambda state: state[0] < 1, lambda state: (state[0] + 1, 2 * state[1]), (0, x))
    return lax.stop_gradient(y)

np.testing.assert_allclose(jax.grad(lambda x: x * doubled(x)[1])(1.0), 2)
