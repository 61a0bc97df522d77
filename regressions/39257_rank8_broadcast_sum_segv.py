# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/39257"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# # These crash on some machines, and pass on others.
# unmeasured = [">=0.10.2,<0.11.1"]
# ///
"""Broadcasting a rank-3 array against a rank-8 one, multiplying and summing one axis
under jit crashes or hangs.

https://github.com/jax-ml/jax/issues/39257
"""
import jax
import numpy as np

rng = np.random.default_rng(0)
weights = rng.integers(1, 4, (3, 2, 4)).astype(np.float32)
table = rng.integers(1, 4, (3, 2, 4, 5, 5, 5, 5, 5)).astype(np.float32)
mix = lambda w, t: (w.reshape(w.shape + (1,) * 5) * t).sum(2)
np.testing.assert_array_equal(jax.jit(mix)(weights, table), mix(weights, table))
