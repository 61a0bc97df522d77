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
# signature = "ShardingTypeError: dynamic_update_slice operand and update must be reduced along the same axes"
#
# [[pattern]]
# nesting = "scan"
# traits = ["reshard"]
# signature = '\[slicing.py:_(dus_reduced|dynamic_update_slice_(sharding|ur))_rule'
#
# [[pattern]]
# nesting = "scan"
# traits = ["device_put"]
# signature = '\[slicing.py:_(dus_reduced|dynamic_update_slice_(sharding|ur))_rule'
# ///
"""In a shard_map, or on a mesh with an automatic axis, a scan cannot return a reduced value among its ys.

It writes each into an array that is not reduced.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

@jax.shard_map(in_specs=P(reduced={"x"}), out_specs=P(None, "x"))
def repeated(w):
    return lax.pcast(lax.scan(lambda *_: (None, w), None, length=2)[1], "x", to="varying")

np.testing.assert_allclose(repeated(jax.device_put(jnp.ones(1), P(reduced={"x"}))), np.ones((2, 2)))
