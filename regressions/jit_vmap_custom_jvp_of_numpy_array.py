# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.9.2"
# signature = "AssertionError: non-canonical constant of type ndarray"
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
# ///
"""jit over vmap over a custom_jvp, mapped over a NumPy array that the jit closes over.

vmap hands the array on unconverted, and staging the call asserts that it was converted. The same goes
for a custom_vjp, for library functions such as jax.nn.relu, and for what jvp hands to a shard_map.
Outside jit, a cast under vmap can return the NumPy array itself. No report found.
"""
import jax
import numpy as np

double = jax.custom_jvp(lambda x: 2 * x)
double.defjvp(lambda primals, tangents: (2 * primals[0], 2 * tangents[0]))
xs = np.array([1.0, 2.0])
np.testing.assert_allclose(jax.jit(lambda: jax.vmap(double)(xs))(), [2.0, 4.0])
