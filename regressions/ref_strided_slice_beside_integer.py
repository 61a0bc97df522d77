# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Invalid type of idxer"
#
# [[pattern]]
# nesting = "new_ref"
# signature = '^ValueError: Invalid type of idxer'
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = "raise ValueError(f\"Invalid type of idxer: {type(idxer).__name__}\")"
# new = "arrs.append(np.reshape(idxer, (1,) * (n_idxers - 1 - last_int_index_idx)))"
# ///
"""Under jit, a ref cannot be indexed with a strided slice beside a plain integer.

The stride makes the discharge rule use a gather, and _convert_to_gather_arrays takes only arrays for the
other indices.
"""
import jax
import jax.numpy as jnp
import numpy as np

corners = jax.jit(lambda: jax.new_ref(jnp.arange(6.0).reshape(3, 2))[::2, 0])
np.testing.assert_allclose(corners(), [0, 4])
