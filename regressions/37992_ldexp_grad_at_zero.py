# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/37992"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["no zeros"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.12.0"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["ldexp"]
# signature = '^wrong value, also'
# ///
"""ldexp(x, 3) is 8 * x, but its derivative at x = 0 is not 8.

https://github.com/jax-ml/jax/issues/37992
"""
import jax
import jax.numpy as jnp
import numpy as np

np.testing.assert_allclose(jax.grad(lambda v: jnp.ldexp(v, 3))(0.0), 8, rtol=1e-5)
