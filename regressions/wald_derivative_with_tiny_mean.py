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
# ops = ["jax.random.wald"]
# points = ["p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""With a tiny mean, derivatives of a Wald sample are NaN in float32."""
import jax
import jax.numpy as jnp
import numpy as np


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

key = jnp.array(69, "uint32")
p = jnp.array([1.32, 2.94, 0.76], "float32")
at = jnp.array(1e-30, "float32")
f = lambda key, p: jax.random.wald(jax.random.key(key), p, dtype=p.dtype)
along = lambda at: f(key, with_first(p, at))
jacobian = jax.jacrev(along)
jacobian2 = jax.jacrev(jacobian)
result = jacobian2(at)

assert jnp.isfinite(result[0]), result[0]
