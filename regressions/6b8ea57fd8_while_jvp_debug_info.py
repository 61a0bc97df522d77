# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/commit/6b8ea57fd8"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.10.2"
# signature = "TypeError: unsupported operand"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > while_loop"
# signature = '^TypeError: unsupported operand'
# ///
"""grad of vmap of grad of a while_loop whose result is behind stop_gradient: the while JVP rule leaves
debug info of the wrong length and a later pass trips over it.
https://github.com/jax-ml/jax/commit/6b8ea57fd8
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def frozen_power(k):
    step = lambda s: (s[0] + 1, s[1] + k * s[1])
    return lax.stop_gradient(lax.while_loop(lambda s: s[0] < 2, step, (0, 2.0))[1]) * k * k


got = jax.grad(lambda ks: jax.vmap(jax.grad(frozen_power))(ks).sum())(jnp.array([1.0, 3.0]))
np.testing.assert_allclose(got, [16, 64])
