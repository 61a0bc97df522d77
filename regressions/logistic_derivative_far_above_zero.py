# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/issues/40385"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.nn.sigmoid", "jax.scipy.special.expit", "lax.logistic"]
# points = ["x=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""The derivative of the logistic function is 0 in float32 where the function rounds to 1, though it is exact
at the opposite argument.
"""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(20.37, "float32")
f = lambda x: jax.nn.sigmoid(x)
jacobian = jax.jacfwd(f)
result = jacobian(x)

np.testing.assert_allclose(result.item(), 1.423721686e-09, rtol=0, atol=1.46e-10)
