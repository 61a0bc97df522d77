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
# fixed = "0.12.0"
# signature = "NotImplementedError: unreduced rule for complex is not implemented"
#
# [[affected]]
# first = "0.12.0"
# signature = "ShardingTypeError: complex is a non-linear operation and cannot accept inputs that are unreduced"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '^ShardingTypeError: (complex|conj|real|imag) is a non-linear operation'
# ///
"""grad by a reduced value raises if the function takes a real part, an imaginary part or a conjugate.

Their transposes are linear, but complex, conj, real and imag refuse an unreduced operand as not linear.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(1.0, P(reduced={"x"}))
np.testing.assert_allclose(reshard(jax.grad(lambda x: jnp.real(x + 1j))(x), P()), 1)
