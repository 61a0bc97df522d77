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
# signature = "ShardingTypeError: Inputs cannot be replicated on the same axes that another input is reduced on"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > shard_map"
# signature = '^ShardingTypeError: Inputs cannot be replicated on the same axes'
#
# [[pattern]]
# nesting = "shard_map > grad|jvp|vjp"
# signature = '^ShardingTypeError: Inputs cannot be replicated on the same axes'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > shard_map"
# signature = '^ShardingTypeError: pad operand and padding_value must be reduced'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["reshard"]
# signature = '^ShardingTypeError: Inputs cannot be replicated on the same axes'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["device_put"]
# signature = '^ShardingTypeError: Inputs cannot be replicated on the same axes'
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["complex"]
# signature = '^ShardingTypeError: Inputs cannot be replicated on the same axes'
# ///
"""In a shard_map, the derivative of square raises for a reduced operand, as do others whose rule has a
constant.

The rule multiplies by 2, and under manual axes JAX does not make that constant reduced.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

@jax.shard_map(in_specs=P(reduced={"x"}), out_specs=P("x"))
def squared(w):
    return lax.pcast(lax.square(w), "x", to="varying")

w = jax.device_put(jnp.array([3.0]), P(reduced={"x"}))
np.testing.assert_allclose(squared(w), [9, 9])
np.testing.assert_allclose(jax.jvp(squared, (w,), (w,))[1], [18, 18])
