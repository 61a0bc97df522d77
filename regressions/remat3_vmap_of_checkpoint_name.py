# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no flags"]
#
# [[affected]]
# fixed = "0.11.0"
# signature = "NotImplementedError: for vmap support, subclass"
#
# [[pattern]]
# traits = ["checkpoint_name", "jax_remat3=True"]
# signature = '^NotImplementedError: for vmap support'
# ///
"""With jax_remat3, checkpoint_name has no batching rule."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.ad_checkpoint import checkpoint_name

jax.config.update("jax_remat3", True)
np.testing.assert_allclose(jax.vmap(lambda x: checkpoint_name(x, "kept"))(jnp.ones(2)), [1, 1])
