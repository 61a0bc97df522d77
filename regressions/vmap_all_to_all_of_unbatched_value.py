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
# nesting = "custom_linear_solve|custom_root|custom_vmap|hessian|jacfwd|jacrev|map|vmap"
# traits = ["all_to_all"]
# signature = '.'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "x = lax.broadcast(x, (axis_size, *x.shape))"
# new = "x = lax.broadcast(x, (axis_size,))"
# ///
"""Under vmap, all_to_all of a value that is not batched has axes too many, and so wrong sums.

The rule gives lax.broadcast the whole new shape, where that takes only the leading sizes.
"""
import jax
import jax.numpy as jnp
import numpy as np

shared = jnp.array([1.0, 10.0])
swapped = jax.vmap(lambda _: jax.lax.all_to_all(shared, "i", 0, 0), axis_name="i")(jnp.arange(2))
np.testing.assert_array_equal(swapped, [[1, 1], [10, 10]])
