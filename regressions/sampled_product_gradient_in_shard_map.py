# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no check_vma"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad > shard_map"
# traits = ["call on a mesh"]
# ops = ["jax.experimental.sparse.bcoo_dot_general_sampled"]
# signature = '^wrong value( in \S+|, also as Python loops)$'
# ///
"""In a shard_map, the gradient of bcoo_dot_general_sampled is wrong, and there is no error.

Its result is typed as the same on all devices, so the cotangents of the devices are summed.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.experimental import sparse

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

@jax.shard_map(mesh=mesh, in_specs=P("x"), out_specs=P("x"))
def square(x):
    return sparse.bcoo_dot_general_sampled(x, x, np.int32([[0, 0]]), dimension_numbers=(([1], [0]), ([], [])))

np.testing.assert_allclose(jax.grad(lambda x: square(x).sum())(jnp.array([[1.0], [2.0]])), [[2], [4]])
