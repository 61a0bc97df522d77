# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.1"
# fixed = "0.12.1"
# signature = "ValueError: Length of sharding.spec"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["partly manual"]
# signature = '^ValueError: Length of sharding.spec'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "scalar_aval = x_aval.update(shape=())"
# new = "scalar_aval = core.ShapedArray((), x_aval.dtype)"
# ///
"""psum_scatter fails in lowering, in a shard_map that leaves another axis of the mesh explicit.

The rule makes a scalar type from the operand's, and keeps the sharding of its dimensions.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Auto, AxisType.Explicit)))

@jax.shard_map(in_specs=P(), out_specs=P("x"), axis_names={"x"})
def summed(x):
    return lax.psum_scatter(x, "x", tiled=True)

np.testing.assert_allclose(summed(jnp.ones(2)), [2, 2])
