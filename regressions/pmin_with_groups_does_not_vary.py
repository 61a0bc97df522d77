# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# traits = ["pmin"]
# signature = '^wrong value'
#
# [[pattern]]
# nesting = "grad|vjp > shard_map"
# traits = ["pmax"]
# signature = '^wrong value'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "def _pmin_pmax_abstract_eval(name, aval, *, axes, axis_index_groups):"
# new = '''def _pmin_pmax_abstract_eval(name, aval, *, axes, axis_index_groups):
#   if axis_index_groups is not None:
#     return aval, {core.NamedAxisEffect(axis) for axis in axes}'''
# ///
"""The gradient of a shard_map is wrong, with no error, if a weight meets the result of a pmin or pmax with
axis_index_groups.

That result differs between the groups, but is typed as the same on all devices. So the cotangent is
summed over the devices too early, and one device's value is used for all.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices()[:2], ("x",))

@jax.shard_map(mesh=mesh, in_specs=(P(), P("x")), out_specs=P("x"))
def scaled(w, block):
    return w * lax.pmin(block, "x", axis_index_groups=[[0], [1]])

x = jnp.array([1.0, 10.0])
np.testing.assert_allclose(scaled(2.0, x), [2, 20])
np.testing.assert_allclose(jax.grad(lambda w: scaled(w, x).sum())(2.0), 11)
