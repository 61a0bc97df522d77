# /// transfuzz
# format = 2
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
#
# [[patch]]
# module = "jax.experimental.ode"
# old = "return (-y_dot, *vjpfun(y_bar))"
# new = "return (-y_dot, *tree_map(lambda ct: jnp.zeros(ct.shape) if ct.dtype == jax.float0 else ct, vjpfun(y_bar)))"
#
# [[patch]]
# module = "jax.experimental.ode"
# old = "tree_map(jnp.zeros_like, args))"
# new = "tree_map(lambda x: jnp.zeros_like(x, None if jnp.issubdtype(x.dtype, jnp.inexact) else float), args))"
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
