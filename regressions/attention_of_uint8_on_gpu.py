# /// transfuzz
# format = 2
# title = "`dot_product_attention` of uint8 operands segfaults on a GPU"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu", "gpu"]
# measured_from = "0.10.2"
#
# [[device]]
# name = "gpu"
# measured_from = "0.11.2"
# unmeasured = [">0.11.2"]
#
# [[affected]]
# first = "0.11.2"
# devices = ["gpu"]
# signature = "crash: SIGSEGV"
# ///
"""On a GPU, attention of uint8 operands ends the process. The sweep met it there, with these shapes.

This script has itself run only on the CPU.
"""

import jax
import jax.numpy as jnp

query = jnp.arange(1, 5, dtype="uint8").reshape(2, 1, 2)
keys = jnp.arange(1, 7, dtype="uint8").reshape(3, 1, 2)
assert jax.nn.dot_product_attention(query, keys, keys).block_until_ready().shape == query.shape
