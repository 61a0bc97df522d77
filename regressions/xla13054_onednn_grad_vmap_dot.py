# /// transfuzz
# format = 1
# source = "https://github.com/openxla/xla/issues/13054"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.4.24"
# fixed = "0.4.29"
# signature = "AssertionError: Not equal to tolerance"
# ///
"""jit(grad) of a mean over a million vmapped dot products uses only the first weight.

https://github.com/openxla/xla/issues/13054
"""
import jax
import jax.numpy as jnp
import numpy as np

slope = jnp.array([2.0, 5.0, 7.0])
samples = jnp.ones((1000000, 3))

def average(centre):
    def one(sample):
        d = sample - centre
        return d @ slope + d @ jnp.zeros((3, 3)) @ d
    return jax.vmap(one)(samples).mean()

np.testing.assert_allclose(jax.jit(jax.grad(average))(jnp.ones(3)), [-2, -5, -7], rtol=5e-2)
