# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded", "nothing reduced"]
#
# [[affected]]
# first = "0.12.1"
# signature = "` to provide output PartitionSpec for the gather indexing as out sharding could not be resolved"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["dynamic_slice"]
# signature = '\[slicing.py:_gather_(sharding|reduced)_rule'
# ///
"""A dynamic_slice of an explicitly sharded array works, but raises inside a vmap, even if nothing of it is
mapped.

The batching rule makes a gather of it in any case, and gather asks for an out_sharding.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
table = jax.device_put(jnp.arange(4.0), P("x"))

def shifted(x):
    return x + lax.dynamic_slice(table, (jnp.array(0),), (2,))

np.testing.assert_allclose(shifted(1.0), [1, 2])
np.testing.assert_allclose(jax.vmap(shifted)(jnp.ones(1)), [[1, 2]])
