# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# traits = ["complex"]
# ops = ["jax.scipy.linalg.qr_multiply"]
# signature = '^wrong value in \S+$'
# ///
"""qr_multiply of a real matrix and a complex vector drops the imaginary part of the vector."""
import jax
import jax.numpy as jnp
import numpy as np

A = jnp.array([[-0.23, 0.34], [1.58, 0.14], [0.18, 3.09]], "float32")
x = jnp.array([(-1.23-0.58j), (-1.9-0.05j), (0.62+0.15j)], "complex64")
f = lambda A, x: jax.tree_util.tree_leaves([abs(part) for part in jax.scipy.linalg.qr_multiply(A, x)])
result = f(A, x)

np.testing.assert_allclose(result[0][1].item(), 0.6289019923, rtol=0, atol=0.0017)
