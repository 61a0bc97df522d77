# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# signature = "AssertionError: the result is not reduced"
#
# [[pattern]]
# traits = ["einsum"]
# signature = '^wrong sharding'
#
# [[pattern]]
# traits = ["dot", "out_sharding"]
# signature = '^wrong sharding'
# ///
"""dot_general, and so einsum, ignores the reduced axes of its out_sharding.

_dot_general_ur_rule never gives any.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

product = jax.jit(lambda x: jnp.einsum(",->", x, x, out_sharding=P(reduced={"x"})))(jnp.array(2.0))
assert jax.typeof(product).sharding.spec.reduced == {"x"}, "the result is not reduced"
