# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.6.2"
# fixed = "0.12.2"
# signature = "TypeError: dot_general requires contracting dimensions to have the same shape"
#
# [[pattern]]
# nesting = "grad|vjp > grad|vjp > scan > odeint"
# signature = '^TypeError'
# ///
"""grad of grad over a scan around odeint, with the carry as its extra argument.

The backward rule of odeint is handed residuals of the wrong shapes. It works without the scan.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.ode import odeint


def step(rate, _):
    path = odeint(lambda y, t, k: k * y, jnp.array(1.0), jnp.array([0.0, 1.0]), rate, rtol=1e-6, atol=1e-6)
    return path[-1], None


grow = lambda rate: lax.scan(step, rate, None, length=1)[0]
np.testing.assert_allclose(jax.grad(jax.grad(grow))(jnp.array(0.5)), np.exp(0.5), rtol=1e-3)
