# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.2"
#
# [[affected]]
# signature = "JaxRuntimeError: UNIMPLEMENTED: Fma is not supported for element type"
#
# [[pattern]]
# ops = ["lax.fma"]
# signature = '^JaxRuntimeError: UNIMPLEMENTED: Fma is not supported for element type'
# ///
"""lax.fma of bfloat16 passes tracing, and XLA then has no implementation of it."""
import jax.numpy as jnp
import numpy as np
from jax import lax

x = jnp.array([[-0.94, 0.29, 0.26], [-0.84, -1.36, 2.08]], "bfloat16")
y = jnp.array([[-2.16, -1.8, 0.56], [0.89, 2.23, 1.06]], "bfloat16")
z = jnp.array([[2.33, 1.75, -0.9], [1.15, 1.39, 1.97]], "bfloat16")
f = lambda x, y, z: lax.fma(x, y, z)
result = f(x, y, z)

np.testing.assert_allclose(result[0, 0].item(), 4.358032227, rtol=0, atol=1.38)
