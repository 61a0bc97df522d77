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
# fixed = "0.12.0"
# signature = "NotImplementedError: unreduced rule for neg is not implemented"
#
# [[affected]]
# first = "0.12.1"
# signature = "ShardingTypeError: RHS should be reduced along the same axes LHS is unreduced on"
#
# [[pattern]]
# nesting = "grad|vjp > grad|vjp"
# signature = '\[lax.py:_mul_ur_rule'
# ///
"""A second derivative in reverse mode raises for a reduced operand, if the first is made reduced too.

The transpose multiplies two cotangents, of which one is unreduced and the other is not reduced.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
REDUCED = P(reduced={"x"})

def slope(x):
    _, pull_back = jax.vjp(jnp.sin, jax.sharding.reshard(x, REDUCED))
    [cotangent] = pull_back(jax.sharding.reshard(jnp.array(1.0), P(unreduced={"x"})))
    return jax.sharding.reshard(cotangent, REDUCED)

np.testing.assert_allclose(jax.jit(jax.grad(slope))(jnp.array(1.0)), -np.sin(1), rtol=1e-6)
