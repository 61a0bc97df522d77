# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no spmd_axis_name"]
#
# [[affected]]
# signature = "ValueError: pvary is a invariant->variant collective"
#
# [[pattern]]
# nesting = "vmap > shard_map"
# traits = ["spmd_axis_name"]
# signature = '^ValueError: pvary is a invariant->variant collective'
# ///
"""vmap with spmd_axis_name raises around a shard_map whose own vmap returns a value that it closes over.

The inner vmap casts what it broadcasts to varying over the spmd axis. The outer vmap has made it so already,
though its tracer does not show that.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

@jax.shard_map(mesh=mesh, in_specs=P(), out_specs=P())
def repeated(y):
    return jax.vmap(lambda _: y)(jnp.ones(2))

np.testing.assert_allclose(jax.vmap(repeated, spmd_axis_name="x")(jnp.array([1.0, 2.0])), [[1, 1], [2, 2]])
