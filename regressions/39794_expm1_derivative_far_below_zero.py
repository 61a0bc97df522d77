# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/39794"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.5.3"
# unmeasured = [">0.11.1,<0.12.2"]
#
# [[affected]]
# fixed = "0.12.2"
# signature = "AssertionError"
# ///
"""The derivative of expm1 is exp, but it comes out as 0 where expm1 rounds to -1.

https://github.com/jax-ml/jax/issues/39794
"""
import jax
import jax.numpy as jnp
import numpy as np

np.testing.assert_allclose(jax.grad(jnp.expm1)(jnp.float32(-20)), np.exp(-20.0), rtol=1e-4)
