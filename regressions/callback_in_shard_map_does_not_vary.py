# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.5.0"
# rewrites = ["no check_vma"]
#
# [[affected]]
# first = "0.6.0"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# traits = ["pure_callback"]
# signature = '^wrong value$'
# ///
"""The gradient of a shard_map is wrong if a weight meets the result of a pure_callback on sharded data.

`pure_callback_abstract_eval` drops the mesh axes over which its operands vary, so the result is typed as the same on
all devices. The backward pass then sums the cotangents first, and multiplies by one device's result. Forward mode is
right, and so is check_vma=False.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

try:
    from jax import shard_map
except ImportError:
    from jax.experimental.shard_map import shard_map

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ["i"])


def loss(weight, data):
    scale = lambda shard: weight * jax.pure_callback(np.square, shard, shard)
    return shard_map(scale, mesh=mesh, in_specs=P("i"), out_specs=P("i"))(data).sum()


np.testing.assert_allclose(jax.grad(loss)(1.0, jnp.array([1.0, 2.0])), 5.0)
