# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/16517"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.4.4,<0.4.12"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.4.12"
# signature = "KeyError"
#
# [[affected]]
# first = "0.4.12"
# signature = "is not a valid dtype for JAX type promotion"
#
# [[pattern]]
# nesting = "grad|vjp > odeint"
# traits = ["integer argument"]
# signature = '^ValueError: dtype=|^KeyError'
# ///
"""grad of odeint with respect to a float argument while another extra argument is an integer: the adjoint
system tries to integrate the integer's float0 cotangent and crashes.
https://github.com/jax-ml/jax/issues/16517
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.ode import odeint


def final(rate):  # exp(-2 rate)
    return odeint(lambda y, t, k, n: -k * n * y, jnp.float32(1), jnp.array([0.0, 1.0]), rate, jnp.int32(2))[1]


np.testing.assert_allclose(jax.grad(final)(jnp.float32(0.5)), -2 * np.exp(-1), rtol=1e-3)
