# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.12.2"
#
# [[affected]]
# signature = "AssertionError: Unhandled OpSharding type"
#
# [[pattern]]
# traits = ["pure_callback"]
# signature = '^AssertionError: Unhandled OpSharding type'
# ///
"""With an automatic mesh set, a jit without arguments that returns what a pure_callback gives fails an
assertion.

The result keeps the callback's sharding on one device, which JAX cannot turn into a NamedSharding.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Auto,)))

x = jnp.array(1.0)
negated = jax.jit(lambda: jax.pure_callback(np.negative, jax.ShapeDtypeStruct((), x.dtype), x))
np.testing.assert_allclose(negated(), -1)
