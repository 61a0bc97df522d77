# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.1"
# signature = "TypeError: while_loop body function carry input and carry output must have equal types, but they"
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^wrong sharding|carry input and carry output must have equal types|^JaxprTypeError|in_specs (containing reduced|passed to shard_map)|^ShardingTypeError: (Inputs cannot be replicated|All inputs should be reduced|select cases)|^ValueError: Invalid sharding'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^wrong sharding|carry input and carry output must have equal types|^JaxprTypeError|in_specs (containing reduced|passed to shard_map)|^ShardingTypeError: (Inputs cannot be replicated|All inputs should be reduced|select cases)|^ValueError: Invalid sharding'
#
# [[pattern]]
# traits = ["reshard"]
# signature = '\[lax.py:_mul_ur_rule|^AssertionError \[core.py:write'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '\[lax.py:_mul_ur_rule|^AssertionError \[core.py:write'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["reshard"]
# signature = '^ValueError: Expected cotangent type'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["device_put"]
# signature = '^ValueError: Expected cotangent type'
#
# [[patch]]
# module = "jax._src.pjit"
# old = "lo_out = reduce_fn(lo_val, axes=red_axes, out_sharding=rem_s)"
# new = '''lo_out = reduce_fn(lo_val, axes=red_axes, out_sharding=rem_s)
# if dst_s.spec.reduced:
#   lo_out = reshard_p.bind(lo_out, dst_sharding=out_aval.lo_ty()[0].sharding,
#                           concrete_mesh=concrete_mesh, reduction_order=None)'''
# ///
"""A reshard from unreduced to reduced gives a replicated value. A scan, a cond or a shard_map
that counts on the type then raises.

_lower_shaped_reshard builds the spec of its sum from the partitions alone.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(1.0, P(reduced={"x"}))
step = lambda carry, _: (reshard(reshard(jnp.ones(()), P(unreduced={"x"})), P(reduced={"x"})), None)
np.testing.assert_allclose(lax.scan(step, x, length=2)[0], 1)
