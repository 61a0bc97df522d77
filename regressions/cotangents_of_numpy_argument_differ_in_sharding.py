# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["JAX arrays", "nothing sharded"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["reshard"]
# signature = '^AssertionError \[ad_util.py:add_abstract'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["device_put"]
# signature = '^AssertionError \[ad_util.py:add_abstract'
#
# [[pattern]]
# nesting = "vjp > scan"
# traits = ["reshard"]
# signature = '^ValueError: Expected cotangent type \[ad.py:ct_check'
#
# [[pattern]]
# nesting = "vjp > scan"
# traits = ["device_put"]
# signature = '^ValueError: Expected cotangent type \[ad.py:ct_check'
# ///
"""On an explicit mesh, jit of grad by a NumPy array fails an assertion if the array is used twice, once
beside a sharded one.

The array has no mesh, so its cotangents are not brought back to its sharding before they are added. For
that reason a scan's vjp also raises for a cotangent that has no mesh.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

sharded = jax.device_put(jnp.ones(4), P("x"))
slope = jax.jit(jax.grad(lambda w, x: jnp.sum(w * x) + jnp.sum(w * w)))
np.testing.assert_allclose(slope(np.ones(4, np.float32), sharded), [3, 3, 3, 3])
