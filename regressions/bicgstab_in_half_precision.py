# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# traits = ["float16"]
# ops = ["jax.scipy.sparse.linalg.bicgstab"]
# signature = '^not finite in \S+$'
# ///
"""bicgstab of a small, well-conditioned float16 system is NaN with its default tolerance."""
import jax
import jax.numpy as jnp
import numpy as np

B = jnp.array([[2.16, 0.31, 0.07], [-0.47, 3.56, -0.08], [0.25, 0.45, 5.22]], "float16")
x = jnp.array([-1.03, -0.63, 1.08], "float16")
f = lambda B, x: jax.scipy.sparse.linalg.bicgstab(B, x)[0]
result = f(B, x)

np.testing.assert_allclose(result[0].item(), -0.4518468558, rtol=0, atol=0.106)
