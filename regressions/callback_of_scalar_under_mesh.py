# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: Unhandled OpSharding type"
#
# [[pattern]]
# traits = ["pure_callback"]
# signature = '^AssertionError: Unhandled OpSharding type'
#
# [[patch]]
# module = "jax._src.interpreters.pxla"
# old = "_gspmd_to_named_sharding_via_mesh(n, context_mesh) if isinstance(n, GSPMDSharding) else n"
# new = "_gspmd_to_named_sharding_via_mesh(n.get_replicated(n._device_assignment) if n._hlo_sharding.is_maximal() else n, context_mesh) if isinstance(n, GSPMDSharding) else n"
# ///
"""With a mesh set, pure_callback of a Python scalar fails an assertion.

Its result has the maximal sharding of callback_result_of_sharded_array_is_unusable.py, which has no
PartitionSpec on the mesh.
"""
import jax
import numpy as np
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Auto,)))
np.testing.assert_allclose(jax.pure_callback(np.negative, jax.ShapeDtypeStruct((), "float32"), 1.0), -1)
