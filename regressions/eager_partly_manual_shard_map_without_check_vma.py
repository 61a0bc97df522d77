# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "ValueError: shard_map out_specs argument must refer to an axis marked as manual"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["partly manual"]
# signature = '^ValueError: shard_map (in|out)_specs argument must refer to an axis marked as manual'
#
# [[patch]]
# module = "jax._src.shard_map"
# old = "dst = P(mesh.axis_names)"
# new = "dst = P(order_wrt_mesh(mesh, manual_axes))"
# ///
"""Outside jit, a shard_map that is manual over only some axes raises if check_vma is off.

It lays its values out over all axes of the mesh, and is then refused for naming one that is not manual.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P

jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.sharding.Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))

doubled = jax.shard_map(
    lambda a: 2 * a, mesh=mesh, in_specs=P(), out_specs=P(), axis_names={"x"}, check_vma=False
)
np.testing.assert_allclose(doubled(jnp.ones(2)), [2, 2])
