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
# signature = "ShardingTypeError: select cases must have the same shardings, got"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["pad"]
# signature = '\[lax.py:_select_sharding_rule'
# ///
"""vmap over the padding value of lax.pad raises if the operand is explicitly sharded.

The batching rule selects between the padded operand and the broadcast value, which is not sharded.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.ones(2), P("x"))

padded = jax.vmap(lambda value: lax.pad(x, value, [(0, 2, 0)]))(jnp.array([5.0]))
np.testing.assert_allclose(padded, [[1, 1, 5, 5]])
