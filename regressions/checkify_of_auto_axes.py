# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["only its own checks"]
#
# [[affected]]
# signature = "ValueError: For primitive or, context mesh"
#
# [[pattern]]
# nesting = "checkify > auto_axes"
# signature = 'context mesh \[core.py:check_avals_context_mesh'
# ///
"""checkify with float_checks raises for a function that computes both inside an auto_axes and after it.

The error that comes out of auto_axes keeps the automatic mesh in its type, and then meets the explicit
one. jax#40907 is the like fault around a shard_map.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.experimental import checkify
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

doubled = jax.sharding.auto_axes(lambda x: x + x, out_sharding=P())
error, _ = checkify.checkify(lambda x: jnp.sin(doubled(x)), checkify.float_checks)(jnp.array(1.0))
error.throw()
