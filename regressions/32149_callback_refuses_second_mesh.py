# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/32149"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.7.0"
# signature = "ValueError: mesh should be the same across the entire program"
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["pure_callback"]
# signature = '^ValueError: mesh should be the same'
#
# [[patch]]
# module = "jax._src.interpreters.pxla"
# old = "abstract_mesh != sharding.mesh.abstract_mesh):"
# new = "abstract_mesh.size != sharding.mesh.size):"
# ///
"""A jit that uses two meshes over the same devices raises as soon as it also holds a callback.

A callback makes `lower_sharding_computation` look for one abstract mesh for the whole program, and it refuses a
second. A pmap makes a mesh of its own. Without the callback, or without the jit, it works.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_num_cpu_devices", 2)


def negate_on(axis):
    mesh = jax.sharding.Mesh(jax.devices(), [axis])
    return jax.shard_map(jnp.negative, mesh=mesh, in_specs=jax.P(axis), out_specs=jax.P(axis))


@jax.jit
def shifted(x, shift):
    on_host = jax.pure_callback(np.negative, jax.ShapeDtypeStruct((), jnp.float32), shift)
    return negate_on("i")(negate_on("j")(x)) + on_host


np.testing.assert_allclose(shifted(jnp.array([1.0, 2.0]), 1.0), [0.0, 1.0])
