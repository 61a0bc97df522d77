# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# signature = "ShardingTypeError: dynamic_update_slice operand and update must be unreduced along the same axes"
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# traits = ["dynamic_slice"]
# signature = '\[slicing.py:_dus_unreduced_rule'
# ///
"""In a shard_map, the gradient of a dynamic_slice of a reduced value raises.

The transpose writes an unreduced cotangent into zeros that are not unreduced.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
@jax.shard_map(in_specs=P(reduced={"x"}), out_specs=P("x"))
def first(w):
    return lax.pcast(lax.dynamic_slice(w, (jnp.array(0),), (1,)), "x", to="varying")

slope = jax.grad(lambda w: first(w).sum())(jax.device_put(jnp.ones(2), P(reduced={"x"})))
np.testing.assert_allclose(jax.sharding.reshard(slope, P()), [2, 0])
