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
# signature = "can only be indexed by slices, not integers"
#
# [[pattern]]
# nesting = "vmap > new_ref"
# traits = ["vmap over a sharded axis"]
# signature = '^TypeError: sharded ref'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["call on a mesh"]
# signature = '^TypeError: sharded ref'
# ///
"""Under a vmap over an explicitly sharded axis, a ref that the function makes cannot be indexed with an
integer.

vmap gives the ref its sharded axis, and JAX then refuses any index but a slice, on whichever axis.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

rows = jax.device_put(jnp.arange(4.0).reshape(2, 2), P("x"))
np.testing.assert_allclose(jax.vmap(lambda row: jax.new_ref(row)[0])(rows), [0, 2])
