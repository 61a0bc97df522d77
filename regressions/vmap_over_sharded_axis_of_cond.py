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
# signature = "ShardingTypeError: select `which` must be scalar or have the same sharding as cases, got `which`"
#
# [[pattern]]
# nesting = "vmap > cond"
# traits = ["vmap over a sharded axis"]
# signature = '^ShardingTypeError: select `which` must be scalar'
# ///
"""Under a vmap over an explicitly sharded axis, a cond raises if a branch reshards its result.

The predicate is sharded along the mapped axis and that result is not, so select refuses them.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit, AxisType.Explicit)))
default = jnp.array([[1, 2], [3, 4]], "uint8")

def chosen(row):
    def spread():
        return jax.sharding.reshard(jnp.broadcast_to(row.astype(int).astype("uint8"), (2, 2)), P())

    return lax.cond(jax.sharding.reshard(row, P()).sum() > 0, lambda: default, spread)

rows = jax.device_put(jnp.ones((2, 2)), P("x", "y"))
np.testing.assert_array_equal(jax.vmap(chosen, 1)(rows), [default, default])
