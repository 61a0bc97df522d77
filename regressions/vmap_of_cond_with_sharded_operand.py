# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ShardingTypeError: select `which` must be scalar or have the same sharding as cases, got `which`"
#
# [[pattern]]
# nesting = "vmap > cond"
# signature = '^ShardingTypeError: select `which` must be scalar'
#
# [[patch]]
# module = "jax._src.lax.control_flow.conditionals"
# old = "pred = lax.broadcast_in_dim(pred, np.shape(on_true), idx)"
# new = "pred = lax.broadcast_in_dim(pred, np.shape(on_true), idx, out_sharding=core.typeof(on_true).sharding)"
#
# [[patch]]
# module = "jax._src.lax.control_flow.conditionals"
# old = "pred = lax.broadcast_in_dim(pred, np.shape(cases[0]), idx)"
# new = "pred = lax.broadcast_in_dim(pred, np.shape(cases[0]), idx, out_sharding=core.typeof(cases[0]).sharding)"
# ///
"""A cond or switch whose predicate is mapped by vmap raises if it takes or closes over an explicitly sharded
array.

The batching rule broadcasts the predicate to that array's shape but not to its sharding, so select refuses them.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
weights = jax.device_put(jnp.ones(2), P("x"))

def signed(x):
    return lax.cond(x > 0, lambda: weights, lambda: -weights)

np.testing.assert_allclose(jax.vmap(signed)(jnp.array([1.0, -1.0])), [[1, 1], [-1, -1]])
