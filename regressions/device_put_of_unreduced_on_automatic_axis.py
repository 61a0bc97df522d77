# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["all axes explicit", "nothing reduced"]
#
# [[affected]]
# first = "0.12.1"
# signature = "ValueError: PartitionSpec passed to reshard cannot contain axis names that are of type Auto or"
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^ValueError: PartitionSpec passed to reshard cannot contain axis names'
# ///
"""device_put raises for a spec that is unreduced over an explicit axis and sharded over an automatic one,
though tracing takes it.

It hands the whole spec to reshard, which takes no automatic axis.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit, AxisType.Auto)))

x = jax.device_put(jnp.ones(2), P("y", unreduced={"x"}))
np.testing.assert_allclose(reshard(x, P()), [1, 1])
