# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/29162"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# signature = "should match the mesh of sharding"
#
# [[pattern]]
# nesting = "shard_map"
# signature = '^ValueError: Context mesh \[sharding_impls.py:canonicalize_sharding'
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# signature = 'context mesh \[core.py:check_avals_context_mesh'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "val = full(fill_shape, _convert_element_type("
# new = '''if isinstance(x, core.Tracer) and x.aval.sharding.mesh.are_all_axes_auto and get_abstract_mesh().manual_axes:
#   sharding = None
# val = full(fill_shape, _convert_element_type('''
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "def zeros_like_shaped_array(aval: ShapedArray) -> Array:"
# new = '''def zeros_like_shaped_array(aval: ShapedArray) -> Array:
#   if isinstance(aval, ShapedArray) and aval.sharding.mesh.are_all_axes_auto and get_abstract_mesh().manual_axes:
#     aval = aval.update(sharding=aval.sharding.update(mesh=get_abstract_mesh()))'''
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "out_s = canonicalize_sharding(out_s, 'lax.map')"
# new = "out_s = None if out_s.mesh.are_all_axes_auto else canonicalize_sharding(out_s, 'lax.map')"
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "sharding = canonicalize_sharding(core.typeof(leaf).sharding, 'lax.map')"
# new = "sharding = None if core.typeof(leaf).sharding.mesh.are_all_axes_auto else canonicalize_sharding(core.typeof(leaf).sharding, 'lax.map')"
# ///
"""In a shard_map or pmap, ones_like raises on a traced copy of an array that an earlier one returned.

The closed-over array keeps the mesh of its type, whose axes are automatic, while those of the body are manual.
Under cond or checkpoint it becomes a tracer, and `full_like` asks for that sharding.
https://github.com/jax-ml/jax/issues/29162 reports the closure for explicit axes.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ["i"])


def on_devices(f):
    return jax.shard_map(f, mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P("i"))(jnp.zeros(2))


total = on_devices(jnp.cos).sum()
np.testing.assert_allclose(on_devices(lambda x: x + jax.checkpoint(jnp.ones_like)(total)), [1.0, 1.0])
