# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# fixed = "0.12.1"
# signature = "NotImplementedError"
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^NotImplementedError.*multi_broadcast_in_dim'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^NotImplementedError.*multi_broadcast_in_dim'
# ///
"""Multiplying an unreduced scalar by a reduced array raises a bare NotImplementedError."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(np.array([1.0, 2.0]), P("x"))
norm = jnp.einsum("i,i->", x, x, out_sharding=P(unreduced={"x"}))
shared = jax.device_put(np.array([1.0, 2.0]), P(reduced={"x"}))
np.testing.assert_allclose(jax.reshard(norm * shared, P()), [5, 10])
