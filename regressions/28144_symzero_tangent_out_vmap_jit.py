# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/28144"
# kind = "bug"
# measured_from = "0.4.12"
# measured_on = ["cpu"]
# rewrites = ["no symbolic_zeros"]
#
# [[affected]]
# first = "0.6.0"
# fixed = "0.6.1"
# signature = "is not a valid JAX type"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > custom_jvp"
# traits = ["symbolic_zeros"]
# signature = "^TypeError: (Argument|Value) '?\\["
# ///
"""jvp of vmap of jit of a custom_jvp(symbolic_zeros=True) whose rule hands a SymbolicZero back as an
output tangent: an internal Zero object escapes as if it were an array.
https://github.com/jax-ml/jax/issues/28144
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_jvp
def both(a, b):
    return 2 * a, b + 1


both.defjvp(lambda p, t: (both(*p), (7 * t[0], t[1])), symbolic_zeros=True)
fixed = jnp.array([4.0, 5.0])
run = lambda a: jax.vmap(jax.jit(both))(a, fixed)
_, (da, db) = jax.jvp(run, (jnp.array([1.0, 2.0]),), (jnp.array([1.0, -1.0]),))
np.testing.assert_allclose([da, db], [[7, -7], [0, 0]])
