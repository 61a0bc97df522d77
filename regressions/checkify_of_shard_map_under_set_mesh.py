# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "ValueError: For primitive broadcast_in_dim, context mesh"
#
# [[pattern]]
# nesting = "checkify > shard_map"
# signature = '^ValueError: For primitive broadcast_in_dim, context mesh'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "with core.extend_axis_env_nd(mesh.shape.items()), config._check_vma(check_vma):"
# new = '''with (jshmap._extend_axis_env(mesh, manual_axes), config._check_vma(check_vma),
#       mesh_lib.use_abstract_mesh(jshmap._as_manual_mesh(mesh, manual_axes))):'''
# ///
"""With a mesh set, checkify of a check and then a shard_map raises that two meshes differ.

The rule adds an axis to the error outside the manual mesh that the error has.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.experimental import checkify
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Auto,)))

def negated(x):
    checkify.check(x > 0, "not positive")
    return jax.shard_map(jnp.negative, in_specs=P(), out_specs=P())(x)

assert checkify.checkify(negated)(jnp.ones(()))[1] == -1
