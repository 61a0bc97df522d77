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
# fixed = "0.12.0"
# signature = "ShardingTypeError: select `which` must be scalar or have the same sharding as cases, got `which`"
#
# [[affected]]
# first = "0.12.0"
# signature = "ShardingTypeError: select cases must have the same shardings, got"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["ldexp"]
# signature = '^ShardingTypeError: select cases must have the same shardings'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["maximum"]
# signature = '^ShardingTypeError: select cases must have the same shardings'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["minimum"]
# signature = '^ShardingTypeError: select cases must have the same shardings'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["where"]
# signature = '^ShardingTypeError: select cases must have the same shardings'
# ///
"""ldexp of a constant and an explicitly sharded array works, but raises under vmap.

select takes a case whose type has no mesh. The batching rule broadcasts the constant, which gives it one.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x, exponents = jnp.array([1.0, 3.0]), jax.device_put(jnp.array([[1], [2]]), P("x"))

np.testing.assert_allclose(jnp.ldexp(x, exponents[:, 0]), [2, 12])
np.testing.assert_allclose(jax.vmap(lambda n: jnp.ldexp(x, n), 1)(exponents), [[2, 12]])
