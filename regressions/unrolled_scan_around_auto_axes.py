# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.2"
# signature = "ValueError: For primitive broadcast_in_dim, context mesh"
#
# [[pattern]]
# nesting = "grad|vjp > scan > auto_axes"
# signature = '^ValueError: For primitive broadcast_in_dim, context mesh'
#
# [[patch]]
# module = "jax._src.lax.utils"
# old = "core.check_avals_context_mesh(avals, prim.name)\nout_shape, out_dtype, out_sharding = call_shape_dtype_sharding_rule("
# new = "here = core.get_cur_mesh_sharding()\nif not here.mesh.empty:\n  avals = [a if any(a.sharding.spec.partitions) or a.sharding.mesh.empty else a.update(sharding=a.sharding.update(mesh=here.mesh)) for a in avals]\ncore.check_avals_context_mesh(avals, prim.name)\nout_shape, out_dtype, out_sharding = call_shape_dtype_sharding_rule("
# ///
"""The gradient of an unrolled scan around an auto_axes raises.

A residual keeps the automatic axes in its type, and the unrolled steps stack it outside of them.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
sine = jax.sharding.auto_axes(jnp.sin, out_sharding=P())

def last(x, unroll):
    return lax.scan(lambda *_: (sine(x), None), 0.0, length=2, unroll=unroll)[0]

np.testing.assert_allclose(jax.grad(last)(0.0, unroll=1), 1)
np.testing.assert_allclose(jax.grad(last)(0.0, unroll=2), 1)
