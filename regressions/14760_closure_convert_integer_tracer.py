# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/pull/14760"
# kind = "limitation"
# measured_from = "0.2.9"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.9"
# fixed = "0.4.36"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.7.2"
# signature = "TypeError: Argument 'v' of shape"
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
# ///
"""grad of jit of a custom_vjp solver that uses closure_convert on a function closing over an integer
tracer. Only float tracers are hoisted, so the integer leaks into the backward pass.
https://github.com/jax-ml/jax/pull/14760
"""
import jax
import jax.numpy as jnp
import numpy as np

apply = jax.custom_vjp(lambda fn, v, *env: fn(v, *env), nondiff_argnums=(0,))
apply.defvjp(
    lambda fn, v, *env: (fn(v, *env), (v, env)),
    lambda fn, r, ct: (ct * fn(r[0], *r[1]), *[None] * len(r[1])),
)


@jax.jit
def run(v, n):
    fn, env = jax.closure_convert(lambda u: u * n, v)
    return apply(fn, v, *env)


np.testing.assert_allclose(jax.grad(run)(jnp.float32(1.5), jnp.int32(4)), 6)
