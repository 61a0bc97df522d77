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
# traits = ["float16"]
# ops = ["jax.scipy.special.expi"]
# signature = '^not finite in \S+$'
#
# [[pattern]]
# traits = ["float16"]
# ops = ["jax.scipy.special.exp1", "jax.scipy.special.expn"]
# signature = '^not finite in \S+$'
# ///
"""expi of some small float16 numbers is NaN."""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array([0.35, 0.75, 0.11], "float16")
f = lambda x: jax.scipy.special.expi(x)
result = f(x)

np.testing.assert_allclose(result[0].item(), -0.08903809263, rtol=0, atol=0.159)
