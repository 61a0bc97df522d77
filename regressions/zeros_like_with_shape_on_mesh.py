# /// transfuzz
# format = 2
# title = "jnp.zeros_like with a shape of lower rank under an explicit mesh: ValueError: Length of sharding.spec"
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.1"
# signature = "ValueError: Length of sharding.spec"
#
# [[works]]
# old = "jnp.ones((2, 4))"
# new = "jnp.ones(4)"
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
"""With an explicit mesh set, zeros_like and full_like raise if they are given a shape of lower rank than a
concrete array.

The result is given the sharding of that array. Under disable_jit, the gradient of rfft makes such a
call.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

np.testing.assert_array_equal(jnp.zeros_like(jnp.ones((2, 4)), shape=(3,)), [0, 0, 0])
