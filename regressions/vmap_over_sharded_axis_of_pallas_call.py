# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: For primitive mul, context mesh"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["call on a mesh"]
# ops = ["jax.experimental.pallas.pallas_call"]
# signature = 'context mesh \[core.py:check_avals_context_mesh'
# ///
"""vmap of an interpreted pallas_call over an explicitly sharded axis raises.

The batching rule makes that axis manual, and the kernel was traced while it was explicit.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.experimental import pallas
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

def square(x, out):
    out[...] = x[...] * x[...]

call = pallas.pallas_call(square, jax.ShapeDtypeStruct((1,), "float32"), interpret=True)

np.testing.assert_allclose(jax.vmap(call)(jax.device_put(jnp.array([[2.0], [3.0]]), P("x"))), [[4], [9]])
