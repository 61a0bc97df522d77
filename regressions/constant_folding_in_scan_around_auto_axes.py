# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no flags"]
#
# [[affected]]
# first = "0.11.0"
# signature = "ValueError: For primitive broadcast_in_dim, context mesh"
#
# [[pattern]]
# nesting = "auto_axes"
# traits = ["eager_constant_folding=True"]
# signature = 'context mesh \[core.py:check_avals_context_mesh'
# ///
"""With eager_constant_folding, the gradient of a scan around an auto_axes raises.

A folded constant keeps the explicit mesh in its type, inside the region whose axes are automatic.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("eager_constant_folding", True)
jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
sine = jax.sharding.auto_axes(jnp.sin, out_sharding=P())

slope = jax.grad(lambda x: lax.scan(lambda x, _: (sine(x), None), x, length=2)[0])(jnp.array(0.0))
np.testing.assert_allclose(slope, 1)
