# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "IndexError: tuple index out of range"
#
# [[pattern]]
# nesting = "checkify"
# signature = '^IndexError: tuple index out of range \[checkify.py:scatter_oob'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "if i in dnums.inserted_window_dims:"
# new = "if i in dnums.inserted_window_dims or i in dnums.operand_batching_dims:"
# ///
"""checkify with index_checks raises for the gradient of take_along_axis, as in a cross-entropy loss.

That gradient is a scatter with batching dimensions, which scatter_oob takes for window dimensions.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify

labels = jnp.array([[0], [1]])
gradient = jax.grad(lambda logits: jnp.take_along_axis(logits, labels, axis=1).sum())
_, result = checkify.checkify(gradient, errors=checkify.index_checks)(jnp.ones((2, 2)))
np.testing.assert_allclose(result, np.eye(2))
