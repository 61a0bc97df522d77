# /// transfuzz
# format = 2
# title = "vmap of lax.psum_scatter silently transposes its result if the batch axis comes after scatter_dimension"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[works]]
# old = "jax.vmap(lambda v: lax.psum_scatter(v, \"i\"), in_axes=1)"
# new = "jax.vmap(lambda v: lax.psum_scatter(v, \"i\", tiled=True)[0], in_axes=1)"
#
# [[pattern]]
# nesting = "grad|vjp"
# traits = ["all_gather"]
# signature = '^IndexError: tuple index out of range \[batching.py'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["psum_scatter"]
# signature = '^IndexError: tuple index out of range \[batching.py|^wrong (value|shape)'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "all-scatter doesn't change the rank d += 1"
# new = '''without tiles, an axis goes
#   d -= 1'''
# ///
"""vmap of psum_scatter mixes up the examples if they lie along an axis after the one that is scattered.

The scatter removes its axis, so the batch axis moves down by one. `_reduce_scatter_batcher` moves it up. The result is
silently transposed, or an IndexError if there is no such axis. A gradient of all_gather is a psum_scatter, and so has
the same fault. With tiled=True it works.
"""
import jax
import numpy as np
from jax import lax

jax.config.update("jax_num_cpu_devices", 2)
x = np.arange(32.0).reshape(2, 2, 2, 2, 2)  # device, scattered, example, row, column
per_device = jax.vmap(lambda v: lax.psum_scatter(v, "i"), in_axes=1)
np.testing.assert_allclose(jax.pmap(per_device, axis_name="i")(x), x.sum(0))
