# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/commit/c4bfc129cc"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.6.2"
# unmeasured = [">0.7.1,<0.8.2"]
#
# [[affected]]
# fixed = "0.8.2"
# signature = "ValueError: Reverse-mode differentiation does not work for lax.while_loop"
# ///
"""hyp2f1(1, 1, 2, x) is -log(1 - x) / x, but grad of it fails.

https://github.com/jax-ml/jax/commit/c4bfc129cc
"""
import jax
import numpy as np
from jax.scipy.special import hyp2f1

np.testing.assert_allclose(jax.grad(lambda x: hyp2f1(1.0, 1.0, 2.0, x))(0.5), 4 - 4 * np.log(2), rtol=1e-4)
