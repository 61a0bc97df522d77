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
# signature = "` to provide output PartitionSpec for the gather indexing as out sharding could not be resolved"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["dynamic_slice", "vmap over a sharded axis"]
# signature = '\[slicing.py:_gather_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["gather", "vmap over a sharded axis"]
# signature = '\[slicing.py:_gather_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["take", "vmap over a sharded axis"]
# signature = '\[slicing.py:_gather_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["call on a mesh"]
# signature = '\[slicing.py:_gather_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["jnp.nanquantile", "vmap over a sharded axis"]
# signature = '\[slicing.py:_gather_sharding_rule'
# ///
"""vmap over explicitly sharded start indices of a dynamic_slice raises, and asks for an out_sharding that
dynamic_slice does not take.

The batching rule makes a gather of it, and does not say how the result is sharded.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

table, starts = jnp.arange(4.0), jax.device_put(jnp.array([0, 2]), P("x"))
windows = jax.vmap(lambda start: lax.dynamic_slice(table, (start,), (2,)))(starts)
np.testing.assert_allclose(windows, [[0, 1], [2, 3]])
