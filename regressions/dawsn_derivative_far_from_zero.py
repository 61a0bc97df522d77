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
# ops = ["jax.scipy.special.dawsn", "jax.scipy.special.wofz"]
# points = ["x=-100000.37", "x=100000.37"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""Far from 0, the derivatives of dawsn and wofz cancel to nothing in float32."""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(100000.37, "float32")
f = lambda x: jax.scipy.special.dawsn(x)
gradient = jax.grad(f)
result = gradient(x)

np.testing.assert_allclose(result.item(), -4.999963282e-11, rtol=0, atol=5e-12)
