# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "ValueError: Incompatible types for broadcasting: input type"
#
# [[pattern]]
# nesting = "vmap > with_refs"
# traits = ["vmap over a sharded axis"]
# signature = '^ValueError: Incompatible types for broadcasting'
#
# [[pattern]]
# nesting = "vmap > new_ref"
# traits = ["vmap over a sharded axis"]
# signature = '^ValueError: Incompatible types for broadcasting'
# ///
"""An explicitly sharded ref cannot be written to with a stride, even along an axis that is not sharded.

The discharge rules turn a strided slice into a scatter with an index array for every axis, and the sharding
is lost. `x.at[:, ::2].add(y)` works.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

rows = jax.device_put(jnp.ones((2, 4)), P("x"))
ref = jax.new_ref(rows)
jax.ref.addupdate(ref, np.s_[:, ::2], rows[:, ::2])
np.testing.assert_allclose(ref[...], [[2, 1, 2, 1]] * 2)
