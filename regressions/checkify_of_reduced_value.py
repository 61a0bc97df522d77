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
# signature = "rule for reduce_or is not implemented"
#
# [[pattern]]
# nesting = "checkify"
# signature = '^NotImplementedError: unreduced/reduced rule for'
#
# [[pattern]]
# nesting = "checkify"
# traits = ["all_checks"]
# signature = '^ShardingTypeError: Inputs cannot be replicated on the same axes'
# ///
"""checkify with float_checks raises for any arithmetic on a reduced value.

It looks for NaN with jnp.any, and reduce_or has no rule for reduced operands.
"""
import jax
from jax import P
from jax.experimental import checkify
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(1.0, P(reduced={"x"}))
error, _ = checkify.checkify(lambda x: x + x, checkify.float_checks)(x)
error.throw()
