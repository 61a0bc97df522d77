# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/commit/557b273707"
# kind = "bug"
# measured_from = "0.4.31"
# measured_on = ["cpu"]
# rewrites = ["no empty axis"]
#
# [[affected]]
# first = "0.4.31"
# fixed = "0.12.2"
# signature = "ZeroDivisionError: integer modulo by zero"
#
# [[pattern]]
# nesting = "map"
# traits = ["batch_size", "empty array"]
# signature = '^ZeroDivisionError'
# ///
"""lax.map(batch_size=...) over rows that have zero elements divides by zero while reshaping; plain
lax.map and vmap both work.
Present since https://github.com/jax-ml/jax/commit/557b273707 (no report found)
"""
import jax.numpy as jnp
from jax import lax

assert lax.map(lambda row: row + 1, jnp.zeros((6, 0)), batch_size=4).shape == (6, 0)
