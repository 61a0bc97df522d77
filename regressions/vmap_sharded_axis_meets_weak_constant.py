# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Resource axis: x"
#
# [[pattern]]
# nesting = "vmap"
# signature = '^ValueError: Resource axis|^wrong sharding'
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "val = axis_data.explicit_mesh_axis partitions = orig_sharding.spec.partitions"
# new = '''val = axis_data.explicit_mesh_axis
# if val is not None and orig_sharding.mesh.empty:
#   orig_sharding = orig_sharding.update(mesh=mesh_lib.get_abstract_mesh())
# partitions = orig_sharding.spec.partitions'''
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "if x_aval.sharding.mesh.empty: mesh_axis = None"
# new = '''if x_aval.sharding.mesh.empty and mesh_axis is not None:
#   x_aval = x_aval.update(sharding=x_aval.sharding.update(mesh=mesh_lib.get_abstract_mesh()))'''
#
# [[patch]]
# module = "jax._src.core"
# old = "aval_s = aval.sharding sharding = aval_s.update(spec=aval_s.spec.update(partitions=tuple_insert("
# new = '''aval_s = aval.sharding
# if explicit_mesh_axis and aval_s.mesh.empty:
#   aval_s = aval_s.update(mesh=mesh_lib.get_abstract_mesh())
# sharding = aval_s.update(spec=aval_s.spec.update(partitions=tuple_insert('''
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = 'val = axis_data.explicit_mesh_axis new_spec = orig_sharding.spec.update('
# new = "val = axis_data.explicit_mesh_axis\nif val is not None and orig_sharding.mesh.empty:\n  orig_sharding = orig_sharding.update(mesh=mesh_lib.get_abstract_mesh())\nnew_spec = orig_sharding.spec.update("
# ///
"""vmap over an explicitly sharded axis fails around a gradient by a weakly typed scalar.

Such a scalar has no mesh. The transpose of convert_element_type asks for its sharding, and
get_sharding_for_vmap adds the mapped axis to that sharding without giving it the mesh.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.make_mesh((2,), ("x",), axis_types=(jax.sharding.AxisType.Explicit,))
with jax.set_mesh(mesh):
    rows = jax.device_put(np.array([[1.0, 2.0], [3.0, 4.0]]), jax.P("x"))
    slope = lambda row: jax.grad(lambda w: jnp.sum(w * row))(jnp.array(0.5))
    np.testing.assert_allclose(jax.jit(lambda: jax.vmap(slope)(rows))(), [3, 7])
