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
# signature = "ValueError: Using pspec[...] is dangerous"
#
# [[pattern]]
# nesting = "custom_linear_solve|custom_root|custom_vmap|hessian|jacfwd|jacrev|map|vmap"
# signature = '^ValueError: Using .*partition_spec'
#
# [[pattern]]
# nesting = "custom_linear_solve|custom_root|custom_vmap|hessian|jacfwd|jacrev|map|vmap"
# signature = '^TypeError: other \[partition_spec.py:__add__'
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "new_spec = P(*tuple_insert(x_aval.sharding.spec, axis, mesh_axis))"
# new = "new_spec = x_aval.sharding.spec.update(partitions=tuple_insert(x_aval.sharding.spec.partitions, axis, mesh_axis))"
#
# [[patch]]
# module = "jax._src.interpreters.pxla"
# old = "too_short = dim - len(spec)"
# new = '''if spec.reduced or spec.unreduced:
#   padded = spec.partitions + (None,) * (dim - len(spec.partitions))
#   return spec.update(partitions=tuple_insert(padded, dim, val))
# too_short = dim - len(spec)'''
#
# [[patch]]
# module = "jax._src.api"
# old = "shaped_abstractify(arg).sharding.spec[i]"
# new = "shaped_abstractify(arg).sharding.spec.partitions[i]"
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "if aval.sharding.spec[0] is not None:"
# new = "if aval.sharding.spec.partitions[0] is not None:"
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "out_s = aval.sharding.update(spec=P(None, None, *aval.sharding.spec[1:]))"
# new = "out_s = aval.sharding.update(spec=aval.sharding.spec.update(partitions=(None, None, *aval.sharding.spec.partitions[1:])))"
# ///
"""vmap fails to map or broadcast a reduced or unreduced value, or to map a shard_map with such a spec.

batching.broadcast, pxla.batch_spec and api._mapped_axis_spec subscript the PartitionSpec, which refuses that
once it has reduced or unreduced axes.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.make_mesh((2,), ("x",), axis_types=(jax.sharding.AxisType.Explicit,))
with jax.set_mesh(mesh):
    shared = jax.device_put(np.array([1.0, 2.0]), jax.P(reduced={"x"}))
    copies = jax.vmap(lambda _: shared)(jnp.arange(3.0))
    np.testing.assert_allclose(copies, [[1, 2]] * 3)
