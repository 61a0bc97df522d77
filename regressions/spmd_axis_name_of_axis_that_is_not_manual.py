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
# signature = "ValueError: Axes mentioned in `manual_axis_type` field of ShapedArray should be of type `Manual`"
#
# [[pattern]]
# traits = ["partly manual", "spmd_axis_name"]
# signature = '^ValueError: Axes mentioned in `manual_axis_type`|^NameError: Found an unbound axis name'
#
# [[pattern]]
# nesting = "vmap > shard_map"
# traits = ["partly manual", "spmd_axis_name"]
# signature = '^ValueError: shard_map (in|out)_specs argument must refer to an axis marked as manual'
# ///
"""vmap with spmd_axis_name raises around or inside a shard_map that leaves that axis automatic.

The batched value is marked as varying over the axis, which only a manual axis allows.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P

jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.sharding.Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))

doubled = jax.shard_map(lambda a: 2 * a, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"x"})
np.testing.assert_allclose(jax.jit(jax.vmap(doubled, spmd_axis_name="y"))(jnp.ones(2)), [2, 2])
