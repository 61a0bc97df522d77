# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/17874"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no spmd_axis_name"]
#
# [[affected]]
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# nesting = "vmap > shard_map"
# traits = ["spmd_axis_name"]
# signature = '^wrong (shape|value)|^(TypeError|ValueError): .*(shape|broadcast|size)'
#
# [[pattern]]
# nesting = "vmap > shard_map"
# traits = ["spmd_axis_name"]
# signature = '\[core.py:standard_vma_rule'
# ///
"""vmap with spmd_axis_name gives too many examples, and no error, if a shard_map in it closes over the
mapped value.

The batching rule splits the mapped arguments over the named axis, but not what is closed over. It then
joins the outputs as if each device had only its share.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P

jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.sharding.Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))

def each(x):
    return jax.shard_map(lambda: x, mesh=mesh, in_specs=(), out_specs=P())()

np.testing.assert_array_equal(jax.vmap(each, spmd_axis_name="y")(jnp.array([1.0, 2.0])), [1, 2])
