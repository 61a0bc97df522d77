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
# signature = "ShardingTypeError: This reshape is not supported"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["all_gather"]
# signature = '^ShardingTypeError: This reshape is not supported'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["all_to_all"]
# signature = '^ShardingTypeError: This reshape is not supported'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["psum_scatter"]
# signature = '^ShardingTypeError: This reshape is not supported'
# ///
"""A tiled all_gather over the axis of a vmap raises if its operand is explicitly sharded.

The batching rule merges two axes with a reshape, and does not say how the result is sharded.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(jnp.array([1.0, 2.0]), P("x"))
gathered = jax.vmap(lambda _: lax.all_gather(x, "rows", tiled=True), axis_name="rows")(jnp.ones(2))
np.testing.assert_allclose(gathered, [[1, 2, 1, 2]] * 2)
