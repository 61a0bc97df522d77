# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "MLIRError: Operation creation failed"
#
# [[pattern]]
# ops = ["jnp.reshape", "lax.reshape"]
# signature = '^MLIRError: Operation creation failed'
#
# [[pattern]]
# ops = ["jnp.ravel"]
# signature = '^MLIRError: Operation creation failed \[lax.py:_reshape_lower'
# ///
"""lax.reshape of PRNG keys with `dimensions` fails in lowering, and so does jnp.reshape in Fortran order."""
import jax
import jax.numpy as jnp

x = jnp.array([[2, 3, 2], [1, 3, 2]], "uint32")
f = lambda x: jax.tree_util.tree_leaves([jax.random.key_data(keys) for keys in jax.tree_util.tree_leaves(jnp.reshape(jax.random.wrap_key_data(jnp.stack([x, x + 1], -1)), (3, -1), order="F"))])
result = f(x)

assert jax.tree_util.tree_leaves(result)
