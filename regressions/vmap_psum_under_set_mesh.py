# /// transfuzz
# format = 2
# title = "jit of lax.psum over a vmap axis under an explicit mesh: ValueError: Length of sharding.spec"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.1"
# signature = "ValueError: Length of sharding.spec"
#
# [[works]]
# old = "AxisType.Explicit"
# new = "AxisType.Auto"
#
# [[pattern]]
# nesting = "vmap"
# signature = '^ValueError: Length of sharding.spec \[core.py:get_sharding'
#
# [[pattern]]
# traits = ["lax.psum"]
# signature = '^ValueError: Length of sharding.spec \[core.py:get_sharding'
#
# [[pattern]]
# traits = ["lax.pmean"]
# signature = '^ValueError: Length of sharding.spec \[core.py:get_sharding'
#
# [[pattern]]
# traits = ["lax.pmax"]
# signature = '^ValueError: Length of sharding.spec \[core.py:get_sharding'
#
# [[pattern]]
# traits = ["lax.pmin"]
# signature = '^ValueError: Length of sharding.spec \[core.py:get_sharding'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "aval_out = aval.update( shape=np.delete("
# new = '''aval_out = aval.update(
#     sharding=aval.sharding.update(spec=aval.sharding.spec.update(partitions=[
#         p for i, p in enumerate(aval.sharding.spec.partitions) if i not in positional_axes])),
#     shape=np.delete('''
# ///
"""With an explicit mesh set, jit of a psum over the axis of a vmap raises, though nothing is sharded."""
import jax
import jax.numpy as jnp
import numpy as np

with jax.set_mesh(jax.make_mesh((1,), ("x",), axis_types=(jax.sharding.AxisType.Explicit,))):
    x = jnp.array([1.0, 2.0])
    total = jax.jit(lambda: jax.vmap(lambda y: jax.lax.psum(y, "batch"), axis_name="batch")(x))()
np.testing.assert_array_equal(total, [3, 3])
