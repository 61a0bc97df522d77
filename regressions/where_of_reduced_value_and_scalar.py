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
# signature = "is dangerous when PartitionSpec has non-empty"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["reshard"]
# signature = '^ValueError: Using .*\[partition_spec.py:__getitem__'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["device_put"]
# signature = '^ValueError: Using .*\[partition_spec.py:__getitem__'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = '''res_aval = _max(avals, key=lambda a: a.ndim)
# ndim = res_aval.ndim'''
# new = '''res_aval = _max(avals, key=lambda a: a.ndim)
# ndim = res_aval.ndim
# if any(a.sharding.spec.reduced for a in avals):
#   return res_aval.sharding'''
# ///
"""where and broadcast_arrays raise an internal error if they have to broadcast against a reduced value.

broadcast_shardings slices its PartitionSpec, which refuses that if it has reduced axes.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.array([1.0, -1.0]), P(reduced={"x"}))

np.testing.assert_allclose(jnp.where(x > 0, x, x), [1, -1])
np.testing.assert_allclose(jnp.where(x > 0, x, 0.0), [1, 0])
