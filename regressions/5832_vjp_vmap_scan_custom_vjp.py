# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/5832"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.9"
# fixed = "0.2.12"
# signature = "ValueError: vmap has mapped output but out_axes is None"
#
# [[pattern]]
# nesting = "grad|vjp > vmap > cond|odeint|scan > custom_vjp"
# signature = 'vmap has mapped output but out_axes is None'
# ///
"""Reverse mode over vmap over scan over a custom_vjp, with one argument not mapped.

The cotangent of the unmapped argument must be summed over the batch.
https://github.com/jax-ml/jax/issues/5832
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_vjp
def damp(state, rate):
    return rate * state


damp.defvjp(
    lambda state, rate: (rate * state, (state, rate)),
    lambda saved, ct: (saved[1] * ct, jnp.vdot(saved[0], ct)),
)


def damp_twice(state, rate):
    return jax.lax.scan(lambda s, _: (damp(s, rate), None), state, None, length=2)[0]


states = jnp.arange(8.0).reshape(4, 2)
_, pull_back = jax.vjp(jax.vmap(damp_twice, (0, None)), states, jnp.array(0.5))
d_states, d_rate = pull_back(jnp.ones((4, 2)))
np.testing.assert_allclose(d_states, np.full((4, 2), 0.25))
np.testing.assert_allclose(d_rate, 28.0)
