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
# signature = "ShardingTypeError: select cases must have the same shardings, got"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '^ShardingTypeError: select cases must have the same shardings'
# ///
"""Under disable_jit, vjp of tril by a weakly typed, reduced value raises.

The transpose of select makes its zeros with full_like, which does not copy the sharding of a weakly
typed array.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

x = jax.device_put(jnp.ones((2, 2)), P(reduced={"x"}))
cotangent = reshard(jnp.ones((2, 2)), P(unreduced={"x"}))
with jax.disable_jit():
    _, pull_back = jax.vjp(lambda a: jnp.tril(jnp.broadcast_to(a, (2, 2)), -1) + x, jax.device_put(jnp.array(0.5), P(reduced={"x"})))
    np.testing.assert_allclose(reshard(pull_back(cotangent)[0], P()), 1)
