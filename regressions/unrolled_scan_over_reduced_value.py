# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.0"
# signature = "Using pspec[...] is dangerous"
#
# [[pattern]]
# nesting = "scan"
# signature = '^ValueError: Using .*partition_spec'
#
# [[patch]]
# module = "jax._src.core"
# old = "assert all(s is None for s in pspec[ndim:]), (ndim, pspec) return sharding.update(spec=P(*pspec[:ndim],"
# new = "return sharding.update(spec=P(*pspec.partitions[:ndim],"
# ///
"""An unrolled scan over a reduced value raises.

_make_lengths_same subscripts the PartitionSpec, which refuses that once it has reduced axes.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
xs = jax.device_put(jnp.arange(3.0), P(reduced={"x"}))
_, pairs = lax.scan(lambda _, x: (None, jnp.broadcast_to(x, (2,))), None, xs, unroll=2)
np.testing.assert_allclose(jax.reshard(pairs, P()), [[0, 0], [1, 1], [2, 2]])
