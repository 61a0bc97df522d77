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
# first = "0.12.1"
# signature = "TypeError: unhashable type: 'list'"
#
# [[pattern]]
# nesting = "export"
# signature = '^TypeError: unhashable type \[_export.py'
# ///
"""An exported function cannot be called if it returns an unreduced value in a list.

The call hashes the exported function, whose fields then hold a list.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jnp.ones(2)
pending = jax.jit(lambda x: [jax.sharding.reshard(x, P(unreduced={"x"}))])

[total] = jax.export.export(pending)(x).call(x)
np.testing.assert_allclose(jax.sharding.reshard(total, P()), [1, 1])
