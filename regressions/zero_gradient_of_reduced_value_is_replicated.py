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
# first = "0.11.0"
# signature = "AssertionError: the gradient is not unreduced"
#
# [[pattern]]
# nesting = "auto_axes > grad|vjp"
# signature = '^wrong sharding'
# ///
"""If the mesh has an automatic axis beside an explicit one, the gradient by an unused reduced value is replicated.

It should be unreduced, as it is on a mesh of explicit axes alone.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Auto, AxisType.Explicit)))

@jax.jit
def check(w):
    slope = jax.grad(lambda w: 1.0)(reshard(w, P(reduced={"y"})))
    assert jax.typeof(slope).sharding.spec.unreduced == {"y"}, "the gradient is not unreduced"

check(jnp.ones(2))
