# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no check_vma"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "shard_map"
# signature = '^AssertionError \[core.py:pvary'
#
# [[patch]]
# module = "jax._src.core"
# old = "def pvary(x, axis_name):"
# new = '''def pvary(x, axis_name):
#   axis_name = axis_name if isinstance(axis_name, tuple) else (axis_name,)
#   if names := mesh_lib.get_abstract_mesh().axis_names:
#     axis_name = tuple(name for name in axis_name if name in names)'''
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "leaf = pvary(leaf, tuple(names))"
# new = '''if not names & set(core.mesh_lib.get_abstract_mesh().axis_names):
#   return psum_p.bind(leaf, axes=axes, axis_index_groups=None)
# leaf = pvary(leaf, tuple(names))'''
# ///
"""Inside a shard_map, a collective over the axis of a vmap fails an assertion.

The collective casts its operand to varying over that axis, and `pvary` takes only axes of the mesh. With
check_vma=False it works.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

centred = jax.vmap(lambda x: x - lax.pmean(x, "batch"), axis_name="batch")
blockwise = jax.shard_map(centred, mesh=mesh, in_specs=P("x"), out_specs=P("x"))

np.testing.assert_allclose(blockwise(jnp.arange(4.0)), [-0.5, 0.5, -0.5, 0.5])
