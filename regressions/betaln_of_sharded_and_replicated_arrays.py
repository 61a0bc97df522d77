# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.0"
# signature = "ShardingTypeError: select cases must have the same shardings, got"
# ///
"""betaln raises if one operand is explicitly sharded and the other is not, and so do the beta distributions.

It sorts its operands with `where`, which takes only arrays of one sharding.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
a, b = jax.device_put(jnp.full(2, 2.0), P("x")), jnp.ones(2)

np.testing.assert_allclose(jax.scipy.special.betaln(a, b), np.log([0.5, 0.5]), rtol=1e-5)
