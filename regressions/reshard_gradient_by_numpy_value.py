# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.11.2"
# fixed = "0.12.0"
# signature = "NotImplementedError: device_indices_map doesn't work with unreduced"
#
# [[affected]]
# first = "0.12.0"
# fixed = "0.12.1"
# signature = "JaxRuntimeError: INVALID_ARGUMENT: Unreduced sharding does not support UniqueIndexDomains: sharding"
#
# [[affected]]
# first = "0.12.1"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|vjp"
# signature = '^AssertionError \[pjit.py:_lower_shaped_reshard'
#
# [[patch]]
# module = "jax._src.pjit"
# old = "out_sharding = x.aval.sharding  # type: ignore ctx = ("
# new = '''out_sharding = x.aval.sharding
# if out_sharding.mesh.empty and typeof(ct).sharding.spec.unreduced:
#   out_sharding = out_sharding.update(mesh=typeof(ct).sharding.mesh)
# ctx = ('''
# ///
"""grad by a NumPy or Python value fails an assertion if the function reshards it to reduced.

The value has no mesh. The transpose of reshard asks for its sharding, and _lower_shaped_reshard needs a
mesh to sum over.
"""
import jax
import numpy as np
from jax import P
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

slope = jax.grad(lambda x: reshard(x, P(reduced={"x"})))(np.float32(0.5))
np.testing.assert_allclose(slope, 1)
