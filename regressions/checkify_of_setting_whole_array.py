# /// transfuzz
# format = 2
# title = "checkify with index_checks of x.at[:].set(y): ValueError: attempt to get argmin of an empty sequence"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: attempt to get argmin of an empty sequence"
#
# [[works]]
# old = "x.at[:].set(1.0)"
# new = "x.at[jnp.arange(2)].set(1.0)"
#
# [[pattern]]
# nesting = "checkify"
# signature = '^ValueError: attempt to get argmin of an empty sequence'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "flat_idx = jnp.argmin(jnp.logical_not(oob_mask))"
# new = '''if not oob_mask.size:
#   return jnp.zeros(3, np.int32)
# flat_idx = jnp.argmin(jnp.logical_not(oob_mask))'''
# ///
"""checkify with index_checks raises for `x.at[:].set(y)`.

That is a scatter with no indices, and oob_payload takes the argmin of them.
"""
import jax.numpy as jnp
from jax.experimental import checkify

error, _ = checkify.checkify(lambda x: x.at[:].set(1.0), checkify.index_checks)(jnp.zeros(2))
error.throw()
