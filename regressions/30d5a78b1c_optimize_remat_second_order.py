# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/commit/30d5a78b1c"
# kind = "limitation"
# measured_from = "0.4.32"
# measured_on = ["cpu"]
# rewrites = ["no optimize_remat"]
#
# [[affected]]
# first = "0.4.32"
# fixed = "0.4.38"
# signature = "AssertionError"
#
# [[affected]]
# first = "0.4.38"
# signature = "ValueError: Linearization failed to produce known values for all output primals"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|vjp > custom_vjp"
# traits = ["optimize_remat"]
# signature = 'Linearization failed|^AssertionError'
# ///
"""grad of grad of a custom_vjp works by default but fails inside linearization with optimize_remat=True.
A limitation that the source acknowledges, present since the option was added.
https://github.com/jax-ml/jax/commit/30d5a78b1c
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_vjp
def cube(v):
    return v ** 3


cube.defvjp(lambda v: (v ** 3, 3 * v * v), lambda slope, ct: (ct * slope,), optimize_remat=True)
np.testing.assert_allclose(jax.grad(jax.grad(cube))(jnp.float32(2)), 12)
