# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "ShardingTypeError: select cases must have the same shardings, got"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["array_power"]
# signature = '\[lax.py:_select_sharding_rule'
# ///
"""The derivative of `x ** n` raises if x is explicitly sharded, and n is an array of integers that is not.

The rule selects between zeros like n and a product that is sharded like x.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x, n = jax.device_put(jnp.array([1.0, 2.0]), P("x")), jnp.array([2, 3])

np.testing.assert_allclose(jax.grad(lambda x: (x**n).sum())(x), [2, 12])
