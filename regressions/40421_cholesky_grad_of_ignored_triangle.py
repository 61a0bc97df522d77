# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/40421"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.5.3"
# unmeasured = [">0.11.1,<0.12.2"]
#
# [[affected]]
# fixed = "0.12.2"
# signature = "AssertionError"
# ///
"""scipy.linalg.cholesky reads one triangle, but its gradient is not zero in the other.

https://github.com/jax-ml/jax/issues/40421
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cholesky

corner = lambda m: cholesky(m, lower=True)[1, 1]  # sqrt(m[1, 1] - m[1, 0] ** 2 / m[0, 0])
m = jnp.array([[4.0, 2.0], [2.0, 5.0]])
assert corner(m.at[0, 1].set(3.0)) == corner(m)
np.testing.assert_allclose(jax.grad(corner)(m), [[0.0625, 0], [-0.25, 0.25]], atol=1e-6)
