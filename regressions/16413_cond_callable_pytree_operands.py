# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/16413"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["no registered class"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.4.14"
# signature = "is not a valid JAX type"
#
# [[pattern]]
# nesting = "cond"
# traits = ["registered class"]
# signature = '^TypeError: (Value|Argument)|^AttributeError'
# ///
"""cond with two operands that are callable pytrees (tree_util.Partial) is mistaken for the old
five-argument form of cond and fails.
https://github.com/jax-ml/jax/issues/16413
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

times3 = jax.tree_util.Partial(jnp.multiply, 3.0)
plus4 = jax.tree_util.Partial(jnp.add, 4.0)
got = lax.cond(False, lambda f, g: f(g(1.0)), lambda f, g: g(f(1.0)), times3, plus4)
np.testing.assert_allclose(got, 7)
