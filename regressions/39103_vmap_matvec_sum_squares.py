# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/39103"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["small arrays"]
#
# [[affected]]
# first = "0.10.2"
# fixed = "0.11.0"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "jit"
# traits = ["large array", "dot"]
# signature = '^wrong value$'
# ///
"""jit of a vmapped small matvec followed by a sum of squares gives wrong rows
once the batch is large enough to be split into tiles.

https://github.com/jax-ml/jax/issues/39103
"""
import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)
points = rng.integers(-9, 10, (40000, 3)).astype(np.float32)
basis = rng.integers(-3, 4, (3, 3)).astype(np.float32)
got = jax.jit(jax.vmap(lambda p: jnp.sum(jnp.dot(basis, p) ** 2)))(points)
np.testing.assert_allclose(got, ((points @ basis.T) ** 2).sum(1), rtol=1e-5)
