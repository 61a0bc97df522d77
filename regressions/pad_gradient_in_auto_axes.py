# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: For primitive pad, context mesh"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > auto_axes"
# signature = '^ValueError: For primitive pad, context mesh'
#
# [[pattern]]
# nesting = "grad|vjp > auto_axes"
# traits = ["complex"]
# signature = '^ValueError: For primitive mul, context mesh'
#
# [[patch]]
# module = "jax._src.lax.utils"
# old = "core.check_avals_context_mesh(avals, prim.name)\nout_shape, out_dtype, out_sharding = call_shape_dtype_sharding_rule("
# new = "here = core.get_cur_mesh_sharding()\nif not here.mesh.empty:\n  avals = [a if a.shape or a.sharding.mesh.empty else a.update(sharding=a.sharding.update(mesh=here.mesh)) for a in avals]\ncore.check_avals_context_mesh(avals, prim.name)\nout_shape, out_dtype, out_sharding = call_shape_dtype_sharding_rule("
# ///
"""Outside jit, the gradient of an auto_axes raises if it holds a pad, as the derivatives of cumprod and cummax do.

The zero tangent of the padding value keeps the explicit axes in its type. Under grad of jit, so does a scalar
that is converted to a complex number there.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
products = jax.sharding.auto_axes(lambda x: lax.cumprod(x), out_sharding=P())
slope = jax.grad(lambda x: products(x).sum())

np.testing.assert_allclose(jax.jit(slope)(jnp.ones(2)), [2, 1])
np.testing.assert_allclose(slope(jnp.ones(2)), [2, 1])
