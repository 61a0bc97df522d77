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
# signature = "ValueError: Resource axis: x of"
#
# [[pattern]]
# nesting = "vmap"
# signature = '^ValueError: Resource axis'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["vmap over a sharded axis"]
# signature = '\[lax.py:_concatenate_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["concatenate"]
# signature = '\[lax.py:_concatenate_sharding_rule'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "op, (size,), out_sharding=core.typeof(op).sharding.update(spec= (spec, *core.typeof(op).sharding.spec))) for op, bdim in zip(batched_args, batch_dims)] return concatenate("
# new = '''op, (size,), out_sharding=None if spec is None else core.typeof(op).sharding.update(
#     mesh=get_abstract_mesh(), spec=(spec, *core.typeof(op).sharding.spec)))
# for op, bdim in zip(batched_args, batch_dims)]; return concatenate('''
# ///
"""Under jit, a vmap over an explicitly sharded axis cannot concatenate a mapped array with a constant.

The batching rule adds the mapped axis to the constant's sharding, which has no mesh. Where another axis is
sharded, the broadcast constant gets the mesh, and so no longer goes with any sharding as it does unmapped.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

rows = jax.device_put(jnp.zeros((2, 1)), P("x"))
padded = jax.jit(jax.vmap(lambda row: jnp.concatenate([row, np.ones(1)])))(rows)
np.testing.assert_allclose(padded, [[0, 1], [0, 1]])
