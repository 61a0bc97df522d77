# /// transfuzz
# format = 3
# source = "found by transfuzz"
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
# ops = ["jax.nn.celu"]
# points = ["p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""The derivative of celu in a tiny alpha is NaN in float32."""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(-0.72, "float32")
p = jnp.array(1e-30, "float32")
f = lambda x, p: jax.nn.celu(x, p)
along = lambda p: f(x, p)
jacobian = jax.jacfwd(along)
result = jacobian(p)

np.testing.assert_allclose(result.item(), -1, rtol=0, atol=0.1)
