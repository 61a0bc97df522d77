# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["all axes explicit"]
#
# [[affected]]
# signature = "AssertionError: the result has another type than the array"
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^wrong sharding'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^wrong sharding'
# ///
"""If the mesh has an automatic axis beside an explicit one, a jit that returns a closed-over array gives it
back replicated.

The result is then left unconstrained, and the constant that it is lowered to has no sharding.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Auto, AxisType.Explicit)))

x = reshard(jnp.arange(8.0).reshape(2, 2, 2), P(None, None, "y"))
y = jax.jit(lambda: x)()
assert jax.typeof(y) == jax.typeof(x), "the result has another type than the array"
