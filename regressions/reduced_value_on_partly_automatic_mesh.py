# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# signature = "ValueError: Using *pspec is dangerous when PartitionSpec has non-empty"
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^ValueError: Using \*pspec is dangerous'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^ValueError: Using \*pspec is dangerous'
#
# [[pattern]]
# traits = ["reshard"]
# signature = '^AssertionError \[core.py:get[ru]\]'
#
# [[pattern]]
# traits = ["device_put"]
# signature = '^AssertionError \[core.py:get[ru]\]'
#
# [[patch]]
# module = "jax._src.interpreters.pxla"
# old = "spec = (PartitionSpec(*[PartitionSpec.UNCONSTRAINED if sp is None else sp for sp in a.sharding.spec])"
# new = '''spec = (a.sharding.spec if a.sharding.spec.reduced else
#         PartitionSpec(*[PartitionSpec.UNCONSTRAINED if sp is None else sp for sp in a.sharding.spec])'''
# ///
"""A jit cannot return a reduced value if the mesh also has an automatic axis.

_concretize_abstract_out_shardings iterates over the PartitionSpec, which refuses that once it has
reduced axes.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 4)
jax.set_mesh(jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit, AxisType.Auto)))

np.testing.assert_allclose(reshard(jnp.ones(()), P(reduced={"x"})), 1)
