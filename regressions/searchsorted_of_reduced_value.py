# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "is dangerous when PartitionSpec has non-empty"
# ///
"""searchsorted, and so interp, raises an internal error for reduced operands.

Its sharding rule indexes a PartitionSpec, which refuses that if it has reduced axes.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
edges = jax.device_put(jnp.arange(3.0), P(reduced={"x"}))

np.testing.assert_array_equal(jnp.searchsorted(edges, edges), [0, 1, 2])
