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
# ops = ["jax.random.ball", "jax.random.generalized_normal"]
# points = ["p=100.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gennorm.pdf"]
# points = ["p=100000.37"]
# signature = '^not finite in \S+ at a large number$'
# ///
"""With an extreme power, the gradients of generalized_normal and ball are NaN in float32."""
import jax
import jax.numpy as jnp

key = jnp.array(72, "uint32")
p = jnp.array(100.37, "float32")
f = lambda key, p: jax.random.ball(jax.random.key(key), 3, p, dtype=p.dtype)
along = lambda p: f(key, p)
jacobian = jax.jacrev(along)
result = jacobian(p)

assert jnp.isfinite(result[0]), result[0]
