# /// transfuzz
# format = 2
# title = "Any op on the result of pure_callback of a sharded array: TypeError: Cannot convert GSPMDSharding {maximal device=0} into SdyArray"
# source = "found by transfuzz"
# culprit = "df8e17a54910148f14901e87a49b44becd38fe04"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.6.2"
#
# [[affected]]
# first = "0.7.0"
# fixed = "0.11.2"
# signature = "TypeError: Cannot convert GSPMDSharding"
#
# [[affected]]
# first = "0.12.0"
# signature = "TypeError: Cannot convert GSPMDSharding"
#
# [[works]]
# old = "jnp.sum(negated)"
# new = "np.sum(np.asarray(negated))"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["pure_callback"]
# signature = '^TypeError: Cannot convert GSPMDSharding'
#
# [[pattern]]
# traits = ["pure_callback"]
# signature = '^TypeError: Cannot convert GSPMDSharding|^AssertionError: Unhandled OpSharding type'
#
# [[pattern]]
# traits = ["pure_callback"]
# signature = '^TypeError: The sharding on the input must be a `NamedSharding`'
#
# [[patch]]
# module = "jax._src.callback"
# old = "out_flat = pure_callback_p.bind("
# new = '''flat_args = [x if isinstance(x, core.Tracer) else np.asarray(x) for x in flat_args]
# out_flat = pure_callback_p.bind('''
#
# [[patch]]
# module = "jax._src.callback"
# old = "has_side_effect=False, returns_token=False, sharding=op_sharding, ) return result"
# new = '''has_side_effect=False, returns_token=False, sharding=op_sharding,
# ); context = ctx.module_context.axis_context; return result if getattr(context, "num_devices", 1) == 1 else [
#     mlir.wrap_with_sharding_op(ctx, x, aval, s) for x, aval, s in
#     zip(result, ctx.avals_out, _get_sdy_array_list_for_callbacks(ctx.avals_out).shardings[:len(result)])]'''
# ///
"""What pure_callback gives for a sharded array cannot be passed to any op, outside jit or as the result of one.

The callback runs on one device, and its result comes back with that maximal GSPMDSharding, which lowering cannot
turn into one of Shardy's. The same goes for io_callback. The other devices hold zeros, so if `sharding` names one
but the first, the result reads as zeros. jax#30619 and jax#38164 are other faults of callbacks on sharded arrays.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)
mesh = Mesh(jax.devices(), ["i"])
sharded = jax.device_put(jnp.array([1.0, 2.0]), NamedSharding(mesh, PartitionSpec("i")))
negated = jax.pure_callback(np.negative, jax.ShapeDtypeStruct((2,), jnp.float32), sharded)
np.testing.assert_allclose(jnp.sum(negated), -3.0)
