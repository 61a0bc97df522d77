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
# signature = "AssertionError: the result is not sharded"
#
# [[pattern]]
# traits = ["einsum"]
# signature = '^wrong sharding'
# ///
"""einsum ignores its out_sharding, with no error, if it only transposes its operand.

It hands out_sharding to its products, and here there is none.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

transposed = jnp.einsum("ij->ji", jnp.ones((2, 2)), out_sharding=P("x"))
assert jax.typeof(transposed).sharding.spec == P("x", None), "the result is not sharded"
