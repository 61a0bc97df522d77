# /// transfuzz
# format = 2
# title = "jit of vmap of a custom_jvp, such as jax.nn.relu, over a NumPy array: AssertionError: non-canonical constant of type ndarray"
# source = "found by transfuzz"
# culprit = "fae1e236edfd122d8d0e431263d1fee850403395"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.9.2"
# signature = "AssertionError: non-canonical constant of type ndarray"
#
# [[works]]
# old = "xs = np.array("
# new = "xs = jax.numpy.array("
#
# [[pattern]]
# nesting = "vmap"
# signature = 'non-canonical constant of type ndarray'
#
# [[pattern]]
# nesting = "grad|jvp|vjp|vmap > shard_map"
# signature = 'non-canonical constant of type'
#
# [[pattern]]
# nesting = "vmap"
# signature = '^not a JAX array'
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "spec = None if spec is None else canonicalize_axis(spec, len(np.shape(x)))"
# new = '''
# from jax import device_put
# if spec is not None and type(x) is np.ndarray:
#   with core.eval_context():
#     x = device_put(x)
# spec = None if spec is None else canonicalize_axis(spec, len(np.shape(x)))'''
#
# [[patch]]
# module = "jax._src.shard_map"
# old = "in_avals = [typeof(arg) for arg in args]"
# new = '''
# from jax._src.dtypes import canonicalize_value
# args = map(canonicalize_value, args)
# in_avals = [typeof(arg) for arg in args]'''
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "jvp, out_dims2 = batch_custom_jvp_subtrace("
# new = '''
# from jax._src.dtypes import canonicalize_value
# in_vals = map(canonicalize_value, in_vals)
# jvp, out_dims2 = batch_custom_jvp_subtrace('''
#
# [[patch]]
# module = "jax._src.interpreters.batching"
# old = "fwd_in_dims = [d for"
# new = '''
# from jax._src.dtypes import canonicalize_value
# in_vals = map(canonicalize_value, in_vals)
# fwd_in_dims = [d for'''
# ///
"""jit over vmap over a custom_jvp raises if it is mapped over a NumPy array that the jit closes over.

vmap hands the array to `bind_with_trace`, which skips the conversion that `bind` makes, and staging the call
asserts that it was converted. The same goes for a custom_vjp, for library functions such as jax.nn.relu, and for
what jvp hands to a shard_map. Outside jit, a cast under vmap can return the NumPy array itself.
"""
import jax
import numpy as np

double = jax.custom_jvp(lambda x: 2 * x)
double.defjvp(lambda primals, tangents: (2 * primals[0], 2 * tangents[0]))
xs = np.array([1.0, 2.0])
np.testing.assert_allclose(jax.jit(lambda: jax.vmap(double)(xs))(), [2.0, 4.0])
