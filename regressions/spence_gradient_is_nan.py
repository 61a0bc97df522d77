# /// transfuzz
# format = 2
# title = "Gradient of jax.scipy.special.spence is NaN for 1 < x <= 2"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "AssertionError"
#
# [[works]]
# old = "jax.grad("
# new = "jax.jacfwd("
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.spence"]
# signature = '^not finite( in \S+|, also as Python loops)$'
#
# [[patch]]
# module = "jax._src.scipy.special"
# old = 'jnp.log(x) * jnp.log(1.0 - x) - y'
# new = 'jnp.log(x) * jnp.log(1.0 - jnp.where(x_5_bool, x, 0.5)) - y'
# ///
"""The gradient of spence is NaN for 1 < x <= 2, though jvp is right there.

`_spence_calc` takes log(1 - x) for every x, and uses it only below 0.5. In reverse mode, the zero cotangent of
the branch not taken is multiplied by that NaN. Above 2, x has been replaced by its reciprocal.
"""
import jax
import numpy as np
from jax.scipy import special

x = 1.5
np.testing.assert_allclose(jax.grad(special.spence)(x), np.log(x) / (1 - x), rtol=1e-5)
