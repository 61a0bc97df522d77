# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.8.0"
# fixed = "0.11.2"
# signature = "TypeError: Cannot convert GSPMDSharding"
#
# [[affected]]
# first = "0.12.0"
# signature = "TypeError: Cannot convert GSPMDSharding"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["pure_callback"]
# signature = '^TypeError: Cannot convert GSPMDSharding'
#
# [[patch]]
# module = "jax._src.callback"
# old = "out_flat = pure_callback_p.bind("
# new = '''
# flat_args = [x if isinstance(x, core.Tracer) else np.asarray(x) for x in flat_args]
# out_flat = pure_callback_p.bind('''
# ///
"""Outside jit, what pure_callback gives for a sharded array cannot be passed to any op.

It comes back with a maximal GSPMDSharding, which lowering cannot turn into one of Shardy's. No report found;
jax#30619 and jax#38164 are other faults of callbacks on sharded arrays.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_num_cpu_devices", 2)
sharded = jax.pmap(lambda x: x)(jnp.array([1.0, 2.0]))
negated = jax.pure_callback(np.negative, jax.ShapeDtypeStruct((2,), jnp.float32), sharded)
np.testing.assert_allclose(jnp.sum(negated), -3.0)
