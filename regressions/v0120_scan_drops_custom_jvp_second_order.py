# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/compare/jax-v0.11.2...jax-v0.12.0"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["unmarked rules"]
#
# [[affected]]
# first = "0.3.17"
# fixed = "0.12.0"
# signature = "Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > grad|vjp > scan > custom_jvp"
# traits = ["marked rule"]
# signature = '^wrong value$'
# ///
"""grad of grad of a scan whose body applies a custom_jvp to the carry. Hoisting loop invariants inlines
the function and forgets its rule, so the outer derivative silently differs from the Python loop's.
fixed in 0.12.0 (JaxprTrace.process_custom_jvp_call). Same class as jax#4566.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@jax.custom_jvp
def square(v):
    return v * v


square.defjvp(lambda p, t: (square(*p), square(*p) * t[0]))  # declares square' = square
run = lambda v: lax.scan(lambda c, _: (square(c), None), v, None, length=1)[0]
np.testing.assert_allclose(jax.grad(jax.grad(run))(jnp.float32(3)), 9)
