# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TypeError: take requires ndarray or scalar arguments"
#
# [[pattern]]
# ops = ["lax.pbroadcast"]
# signature = '^TypeError: take requires ndarray'
# ///
"""pbroadcast over the axis of a vmap raises, since its batching rule passes a list to `take`."""
import jax
import jax.numpy as jnp
import numpy as np

from_second = jax.vmap(lambda x: jax.lax.pbroadcast(x, "rows", 1), axis_name="rows")
np.testing.assert_array_equal(from_second(jnp.array([1.0, 2.0, 3.0])), [2, 2, 2])
