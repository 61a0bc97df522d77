# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: safe_zip() argument"
#
# [[pattern]]
# traits = ["out_sharding"]
# signature = '^ValueError \[core.py:_get_shape_sharding_str'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "P(*[None] * len(shape)) if sharding is None else sharding.spec,"
# new = "P(*[None] * len(shape)) if sharding is None else sharding.spec._normalized_spec_for_aval(len(shape)),"
# ///
"""broadcast_to refuses an out_sharding that drops a sharded axis. If the spec is shorter than the shape, it
raises an error of safe_zip in place of its own message.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.ones(2), P("x"))

try:
    jnp.broadcast_to(x, (2, 2), out_sharding=P())
except ValueError as error:
    assert "safe_zip" not in str(error), error
