# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no flags"]
#
# [[affected]]
# fixed = "0.12.0"
# signature = "can't apply forward-mode autodiff"
#
# [[pattern]]
# nesting = "grad|vjp > while_loop > custom_vjp"
# traits = ["jax_custom_vjp3=True"]
# signature = "^TypeError: can't apply forward-mode autodiff"
# ///
"""With jax_custom_vjp3, grad raises for a batched custom_vjp in a while_loop whose gradient is stopped.

Without the flag, the tangents that nothing uses are dropped.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_custom_vjp3", True)
one = jnp.array(1.0)
f = jax.custom_vjp(lambda x: one)
f.defvjp(lambda x: (f(x), None), lambda _, ct: (jnp.zeros(()),))

def stopped(x):
    return lax.stop_gradient(lax.while_loop(lambda s: s[0] < 1, lambda s: (s[0] + 1, f(x)), (0, one))[1])

np.testing.assert_allclose(jax.grad(lambda xs: jax.vmap(stopped)(xs).sum())(jnp.ones(2)), [0, 0])
