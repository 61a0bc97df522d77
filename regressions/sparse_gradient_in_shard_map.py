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
# signature = "ValueError: Expected cotangent type"
#
# [[pattern]]
# nesting = "grad > shard_map"
# traits = ["call on a mesh"]
# signature = '^ValueError: Expected cotangent type'
# ///
"""In a shard_map, the gradient of BCOO.fromdense raises, and so do those of other sparse primitives.

Their abstract evaluation builds new types, which do not vary over the manual axes.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.experimental import sparse

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

@jax.shard_map(mesh=mesh, in_specs=P("x"), out_specs=P("x"))
def stored(x):
    return sparse.BCOO.fromdense(x, nse=1).data

np.testing.assert_allclose(jax.grad(lambda x: stored(x).sum())(jnp.array([0.0, 1, 2, 0])), [0, 1, 1, 0])
