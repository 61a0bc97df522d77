# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no empty axis"]
#
# [[affected]]
# first = "0.11.2"
# fixed = "0.12.0"
# signature = "crash: SIGSEGV"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["empty array"]
# signature = '^crash: SIGSEGV'
# ///
"""A pmap that returns two constants, one of them empty, crashes."""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_num_cpu_devices", 2)
one, empty = jnp.array(1.0), jnp.zeros(0)
np.testing.assert_allclose(jax.pmap(lambda _: (one, empty))(jnp.zeros(2))[0], [1, 1])
