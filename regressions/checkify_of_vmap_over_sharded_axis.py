# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "ShardingTypeError: Arguments to sort must be unsharded over the sorting dimension"
#
# [[pattern]]
# nesting = "checkify > vmap"
# signature = '^ShardingTypeError: Arguments to sort must be unsharded'
# ///
"""checkify raises for a check inside a vmap over an explicitly sharded axis.

It sorts the errors of the examples to pick one, and sort refuses a sharded axis.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.experimental import checkify
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

def positive(x):
    checkify.check(x > 0, "not positive")
    return x

error, _ = checkify.checkify(jax.vmap(positive))(jax.device_put(jnp.ones(2), P("x")))
error.throw()
