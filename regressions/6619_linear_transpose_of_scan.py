# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/6619"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.8.2"
# signature = "AssertionError"
#
# [[affected]]
# first = "0.8.2"
# fixed = "0.9.2"
# signature = "TypeError: Error interpreting argument to"
#
# [[affected]]
# first = "0.9.2"
# fixed = "0.10.0"
# signature = "TypeError: Error interpreting argument to scan as a JAX value"
#
# [[pattern]]
# nesting = "linear_transpose > scan"
# signature = '^AssertionError|^TypeError: Error interpreting argument'
# ///
"""linear_transpose of a scan that is linear in its scanned input fails, though the unrolled loop works.
https://github.com/jax-ml/jax/issues/6619 (also #12051)
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def horner(vs):
    return lax.scan(lambda acc, v: (2 * acc + v, None), jnp.float32(0), vs)[0]


(got,) = jax.linear_transpose(horner, jnp.zeros(3))(jnp.float32(1))
np.testing.assert_allclose(got, [4, 2, 1])
