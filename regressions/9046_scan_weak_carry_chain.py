# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/pull/9046"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.4.4,<0.4.12"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.4.12"
# signature = "TypeError: scan carry output and input must have identical types, got"
#
# [[affected]]
# first = "0.4.12"
# fixed = "0.4.32"
# signature = "TypeError: Scanned function carry input and carry output must have equal types"
#
# [[affected]]
# first = "0.4.32"
# fixed = "0.6.0"
# signature = "TypeError: scan body function carry input and carry output must have equal types"
#
# [[affected]]
# first = "0.6.0"
# signature = "TypeError: scan body function carry input and carry output must have equal types, but they differ"
# ///
"""A scan starts from three weakly typed carries and a float16 input reaches them one after another.
scan promotes weak types once, not to a fixed point, and rejects a program that runs under disable_jit.
https://github.com/jax-ml/jax/pull/9046
"""
import jax.numpy as jnp
import numpy as np
from jax import lax

step = lambda c, v: ((c[0] + v, c[1] + c[0], c[2] + c[1]), None)
final, _ = lax.scan(step, (1.0, 1.0, 1.0), jnp.full(3, 2, jnp.float16))
np.testing.assert_allclose(final, [7, 10, 9])
