"""jit over vmap over a custom_jvp, mapped over a NumPy array that the jit closes over.

vmap hands the array on unconverted, and staging the call asserts that it was converted. No report found.
"""
import jax
import numpy as np

double = jax.custom_jvp(lambda x: 2 * x)
double.defjvp(lambda primals, tangents: (2 * primals[0], 2 * tangents[0]))
xs = np.array([1.0, 2.0])
np.testing.assert_allclose(jax.jit(lambda: jax.vmap(double)(xs))(), [2.0, 4.0])
