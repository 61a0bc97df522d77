# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "crash: SIGABRT"
#
# [[pattern]]
# traits = ["pad"]
# signature = '^crash: SIGABRT'
# ///
"""lax.pad with negative and interior padding, along an axis that is sharded, ends the process."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import NamedSharding

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))
x = jax.device_put(jnp.array([0.0, 4.0]), NamedSharding(mesh, P("x")))

np.testing.assert_array_equal(lax.pad(x, 7.0, [(-1, 1, 1)]), [7, 4, 7])
