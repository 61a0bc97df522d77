# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "ShardingTypeError: reduce_window on sharded dims where out dim"
#
# [[pattern]]
# nesting = "vmap"
# signature = '^ShardingTypeError: reduce_window on sharded dims'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["pad"]
# signature = '^ShardingTypeError: padding on sharded dims'
# ///
"""A reduce_window that leaves one element of an explicitly sharded axis works, but raises under vmap.

The sharding rule makes an exception only for a result of one element in all.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
rows = jax.device_put(jnp.array([[1.0, 2.0], [4.0, 3.0]]), P(None, "x"))

def largest(row):
    return lax.reduce_window(row, -np.inf, lax.max, (2,), (1,), "VALID")

np.testing.assert_allclose(largest(rows[0]), [2])
np.testing.assert_allclose(jax.vmap(largest)(rows), [[2], [4]])
