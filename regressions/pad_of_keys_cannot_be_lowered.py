# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/37484"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "MLIRError: Operation creation failed"
#
# [[pattern]]
# ops = ["jnp.diag", "lax.pad"]
# signature = '^MLIRError: Operation creation failed'
# ///
"""lax.pad of PRNG keys passes tracing and fails in lowering, and so does jnp.diag of them."""
import jax
import jax.numpy as jnp

x = jnp.array([5, 3, 3], "uint32")
f = lambda x: jax.tree_util.tree_leaves([jax.random.key_data(keys) for keys in jax.tree_util.tree_leaves(jnp.diag(jax.random.wrap_key_data(jnp.stack([x, x + 1], -1)), 0))])
result = f(x)

assert jax.tree_util.tree_leaves(result)
