# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.11.2"
# signature = "Inconsistent conditional sharding"
#
# [[pattern]]
# nesting = "cond > shard_map"
# traits = ["pure_callback"]
# signature = '^JaxRuntimeError: INTERNAL \[compiler.py'
#
# [[pattern]]
# nesting = "cond"
# traits = ["pure_callback"]
# signature = '^JaxRuntimeError: INTERNAL: RET_CHECK failure in hlo_verifier: check_inst->sharding'
#
# [[patch]]
# module = "jax._src.callback"
# old = "out_flat = pure_callback_p.bind("
# new = '''
# from jax.lax import optimization_barrier
# out_flat = (lambda *args, **params: optimization_barrier(pure_callback_p.bind(*args, **params)))('''
# ///
"""A cond fails an internal check of XLA's if one branch ends in a pure_callback and the other in a shard_map.

Under a mesh with explicit axes, any op in place of the shard_map will do.
JAX lowers the callback with a sharding on one device, and the shard_map with its own. XLA's verifier requires
that the last ops of all branches agree in that. An op after either of them helps only if XLA does not
simplify it away first: `* 2.0` and `optimization_barrier` help, and `* 1.0` and `+ 0.0` do not.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ["i"])
on_devices = jax.shard_map(jnp.negative, mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P("i"))


def on_host(x):
    return jax.pure_callback(np.negative, jax.ShapeDtypeStruct((2,), jnp.float32), x)


result = lax.cond(True, on_host, on_devices, jnp.array([1.0, 2.0]))
np.testing.assert_allclose(result, [-1.0, -2.0])
