# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/issues/18129"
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
# ops = ["jax.random.beta"]
# points = ["p=1e-37", "q=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.random.chisquare", "jax.random.dirichlet", "jax.random.f"]
# points = ["p=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""With a tiny concentration, the gradient of a Dirichlet sample is NaN, and so are those of related samplers.
https://github.com/jax-ml/jax/issues/18129
"""
import jax
import jax.numpy as jnp
import numpy as np


def with_first(array, element):
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)

key = jnp.array(36, "uint32")
p = jnp.array([1.7, 0.67, 1.24], "float32")
at = jnp.array(1e-37, "float32")
f = lambda key, p: jax.random.dirichlet(jax.random.key(key), p, dtype=p.dtype)
along = lambda at: f(key, with_first(p, at))
jacobian = jax.jacrev(along)
result = jacobian(at)

assert jnp.isfinite(result[0]), result[0]
