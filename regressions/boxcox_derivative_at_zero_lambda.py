# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.scipy.special.boxcox"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.boxcox", "jax.scipy.special.boxcox1p"]
# points = ["x=0"]
# signature = '^wrong value in \S+ at 0$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.boxcox", "jax.scipy.special.boxcox1p"]
# points = ["x=-1e-07", "x=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
# ///
"""The derivative of boxcox and boxcox1p in lambda is 0 at lambda = 0, where it should be log(x)**2 / 2.

There a `where` picks log(x), which has the right value and does not depend on lambda. So a fit that starts
from the log transform never leaves it.
"""
import jax
import numpy as np
from jax.scipy import special

slope = jax.grad(special.boxcox, argnums=1)(2.0, 0.0)
np.testing.assert_allclose(slope, np.log(2) ** 2 / 2, rtol=1e-5)
