# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.reshard", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# fixed = "0.12.1"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["device_put", "log_ndtr"]
# signature = '^wrong value$'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["log_ndtr", "reshard"]
# signature = '^wrong value$'
# ///
"""Under jit, the gradient of log_ndtr at a reduced value is counted once for each device, with no error.

Later releases refuse the program, which counts as a fix.
"""
import sys

import jax
import numpy as np
from jax import P
from jax.scipy import special
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

slope = jax.jit(lambda x: jax.reshard(jax.grad(special.log_ndtr)(x), P()))
try:
    at_zero = slope(jax.device_put(0.0, P(reduced={"x"})))
except NotImplementedError:
    sys.exit(0)
np.testing.assert_allclose(at_zero, np.sqrt(2 / np.pi), rtol=1e-5)
