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
# signature = "NotImplementedError"
#
# [[pattern]]
# nesting = "shard_map > vmap"
# signature = '\[parallel.py:_reduced_vary_cast_batcher'
# ///
"""In a shard_map, vmap has no rule for casting a reduced value to varying, and its error has no message."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

@jax.shard_map(in_specs=P(reduced={"x"}), out_specs=P("x"))
def copies(w):
    return jax.vmap(lambda each: lax.pcast(each, "x", to="varying"))(w)

np.testing.assert_allclose(copies(jax.device_put(jnp.ones(1), P(reduced={"x"}))), [1, 1])
