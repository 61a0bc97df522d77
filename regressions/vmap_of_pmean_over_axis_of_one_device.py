# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "IsManualSubgroup"
# ///
"""XLA fails a check for a pmean over a mesh axis of one device, under a vmap over an explicitly sharded axis."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2, 1), ("data", "model"), axis_types=(AxisType.Explicit,) * 2))
mean = jax.shard_map(lambda row: lax.pmean(row, "model"), in_specs=P("model"), out_specs=P())
rows = jax.device_put(jnp.eye(2), P("data", "model"))
np.testing.assert_allclose(jax.vmap(mean)(rows), np.eye(2))
