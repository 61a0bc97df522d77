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
# fixed = "0.12.1"
# signature = "the result is not unreduced"
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^wrong sharding'
# ///
"""Under disable_jit, device_put of a scalar to an unreduced sharding gives a replicated one."""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
with jax.disable_jit():
    x = jax.device_put(jnp.array(1.0), P(unreduced={"x"}))
assert jax.typeof(x).sharding.spec.unreduced == {"x"}, "the result is not unreduced"
