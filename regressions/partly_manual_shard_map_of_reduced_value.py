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
# signature = "can only be passed to in_specs when shard_map is in full manual mode"
#
# [[affected]]
# first = "0.12.0"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["partly manual"]
# signature = '^AssertionError \[core.py:get[ru]\]'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["reshard"]
# signature = '^AssertionError \[core.py:get[ru]\]'
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["device_put"]
# signature = '^AssertionError \[core.py:get[ru]\]'
# ///
"""A shard_map that is manual over only some axes fails an assertion for a reduced argument.

A comment in core.getr says that this is not supported yet. Outside jit, the shard_map itself gets there,
and so does the one by which a gradient is made unreduced.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit, AxisType.Explicit)))

@jax.shard_map(in_specs=P(reduced={"x"}), out_specs=P("x"), axis_names={"x"})
def copies(w):
    return lax.pcast(w, "x", to="varying")

w = jax.device_put(jnp.ones(1), P(reduced={"x"}))
np.testing.assert_allclose(jax.jit(copies)(w), [1, 1])
np.testing.assert_allclose(copies(w), [1, 1])
