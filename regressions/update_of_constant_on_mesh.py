# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ShardingTypeError: dynamic_update_slice operand sharding must be equal to update sharding, got"
#
# [[pattern]]
# nesting = "new_ref|with_refs"
# signature = '^ValueError: Invalid sharding for `(addupdate|swap)`|^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# traits = ["dynamic_update_slice"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# traits = ["set_slice"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# nesting = "scan"
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["dynamic_slice"]
# signature = '^ShardingTypeError: dynamic_update_slice operand sharding must be equal'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "_check_write_vma('addupdate', expected_out_ty, val_aval, args) out_sharding = expected_out_ty.sharding"
# new = '''_check_write_vma('addupdate', expected_out_ty, val_aval, args)
# out_sharding = expected_out_ty.sharding
# if out_sharding.mesh.empty or val_aval.sharding.mesh.empty:
#   out_sharding = out_sharding.update(mesh=val_aval.sharding.mesh, spec=out_sharding.spec) if not any(out_sharding.spec.partitions) else out_sharding'''
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = 'out_sharding != val_aval.sharding): raise ValueError("Invalid sharding for `addupdate`. "'
# new = '''out_sharding != val_aval.sharding and not (out_sharding.mesh.empty != val_aval.sharding.mesh.empty and out_sharding.spec == val_aval.sharding.spec)):
#   raise ValueError("Invalid sharding for `addupdate`. "'''
#
# [[patch]]
# module = "jax._src.lax.slicing"
# old = "def _dynamic_update_slice_sharding_rule(operand, update, *start_indices):"
# new = '''def _dynamic_update_slice_sharding_rule(operand, update, *start_indices):
#   if operand.sharding.mesh.empty != update.sharding.mesh.empty and operand.sharding.spec == update.sharding.spec:
#     return (update if operand.sharding.mesh.empty else operand).sharding'''
# ///
"""With an explicit mesh set, jit of a dynamic_update_slice into a constant raises, though nothing is
sharded. So does a write to a ref that was made from one.

The constant's type has no mesh and the update's has. The sharding rule, like the check of addupdate,
takes that for two shardings.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

padded = jax.jit(lambda x: lax.dynamic_update_slice(jnp.array([0.0, 0.0, 0.0]), x, (1,)))
np.testing.assert_allclose(padded(jnp.array([1.0, 2.0])), [0, 1, 2])
