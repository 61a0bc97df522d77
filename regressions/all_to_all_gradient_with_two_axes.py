# /// transfuzz
# format = 2
# title = "grad of lax.all_to_all with tiled=False and split_axis != concat_axis: ValueError: Expected cotangent type"
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Expected cotangent type"
#
# [[works]]
# old = "concat_axis=0)"
# new = "concat_axis=0, tiled=True)"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["all_to_all"]
# signature = '^ValueError: Expected cotangent type|^ValueError: all_to_all requires'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "return (all_to_all( cts, axis_name=axis_name, split_axis=concat_axis,"
# new = '''return (all_to_all_p.bind(
#     cts,
#     axis_name=axis_name,
#     split_axis=concat_axis,'''
# ///
"""The gradient of an untiled all_to_all raises if split_axis and concat_axis differ.

all_to_all adds an axis before it binds its primitive, and takes one away after. The transpose rule calls
all_to_all and not the primitive, and so does both once more.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices()[:2], ("x",))

@jax.shard_map(mesh=mesh, in_specs=P("x"), out_specs=P("x"))
def exchange(block):
    return lax.all_to_all(block, "x", split_axis=2, concat_axis=0)

x = jnp.arange(24.0).reshape(4, 3, 2)
np.testing.assert_allclose(jax.grad(lambda x: jnp.sum(exchange(x) ** 2))(x), 2 * x)
