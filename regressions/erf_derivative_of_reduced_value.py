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
# first = "0.12.0"
# signature = "rule for bitcast_convert_type is not implemented"
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^NotImplementedError: unreduced/reduced rule for bitcast_convert_type'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^NotImplementedError: unreduced/reduced rule for bitcast_convert_type'
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^NotImplementedError: unreduced/reduced rule for integer_pow'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^NotImplementedError: unreduced/reduced rule for integer_pow'
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^NotImplementedError: unreduced/reduced rule for clamp'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^NotImplementedError: unreduced/reduced rule for clamp'
# ///
"""erf takes a reduced value, but its derivative raises, and so do others that split a float by its bits.

bitcast_convert_type has no rule for reduced operands.
"""
import jax
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(0.0, P(reduced={"x"}))
np.testing.assert_allclose(jax.jvp(lax.erf, (x,), (x + 1,))[1], 2 / np.sqrt(np.pi), rtol=1e-6)
