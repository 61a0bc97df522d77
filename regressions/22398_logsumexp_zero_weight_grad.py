# /// transfuzz
# format = 3
# source = "https://github.com/jax-ml/jax/issues/22398"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.2.8"
# rewrites = ["ordinary point"]
#
# [[affected]]
# first = "0.2.10"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["weighted_logsumexp"]
# signature = '^wrong value, also'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.nn.logsumexp"]
# points = ["e=0"]
# signature = '^wrong value in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.logsumexp"]
# points = ["e=0", "y=0"]
# signature = '^wrong value in \S+ at 0$'
#
# [[patch]]
# module = "jax._src.ops.special"
# old = "a_arr = jnp.where(b_arr != 0, a_arr, -np.inf)"
# new = "pass"
# ///
"""The derivative of logsumexp with respect to a weight that is exactly 0 comes out as 0.

https://github.com/jax-ml/jax/issues/22398
"""
import jax
import jax.numpy as jnp
import numpy as np

logits, weights = np.log(np.float32([1, 2, 4])), jnp.array([2.0, 0.0, 2.0])
got = jax.grad(lambda b: jax.nn.logsumexp(logits, b=b))(weights)
np.testing.assert_allclose(got, [0.1, 0.2, 0.4], rtol=1e-5)  # exp(logits) / 10
