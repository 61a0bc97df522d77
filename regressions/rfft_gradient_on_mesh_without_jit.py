# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.12.2"
#
# [[affected]]
# signature = "ValueError: Length of sharding.spec"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '^ValueError: Length of sharding.spec \[core.py:get_sharding'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "val = full(fill_shape, _convert_element_type("
# new = '''if len(getattr(getattr(sharding, "spec", None), "partitions", ())) > len(fill_shape):
#   sharding = None
# val = full(fill_shape, _convert_element_type('''
# ///
"""With an explicit mesh set, the gradient of rfft of a matrix raises under disable_jit.

Its transpose asks full_like for a vector, and full_like gives that the sharding of the concrete matrix.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

with jax.disable_jit():
    slope = jax.grad(lambda x: jnp.fft.rfft(x).real[:, 0].sum())(jnp.ones((2, 4)))
np.testing.assert_allclose(slope, np.ones((2, 4)))
