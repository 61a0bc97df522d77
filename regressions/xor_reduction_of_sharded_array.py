# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "JaxRuntimeError: UNIMPLEMENTED: Unsupported reduction computation: %region_0.0.clone"
#
# [[pattern]]
# traits = ["call on a mesh"]
# signature = '^JaxRuntimeError: UNIMPLEMENTED: Unsupported reduction computation'
# ///
"""On a CPU, a reduction by xor along a sharded axis fails in the compiler."""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import NamedSharding

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))
x = jax.device_put(jnp.array([5, 3]), NamedSharding(mesh, P("x")))

assert jnp.bitwise_xor.reduce(x) == 6
