# /// transfuzz
# format = 2
# title = "jvp and grad of jnp.maximum and jnp.minimum of complex numbers: TypeError: gt does not accept dtype complex64"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.11.2"
# signature = "TypeError: gt does not accept dtype complex64 at position"
#
# [[works]]
# old = "jnp.maximum(z, 1j)"
# new = "jnp.maximum(z.real, 0.0)"
# ///
"""maximum and minimum take complex numbers, but their derivatives raise. So do those of cummax and nn.celu.

`_balanced_cmp` finds the larger operand with `gt`, which has no order for them.
"""
import jax
import jax.numpy as jnp
import numpy as np

_, tangent = jax.jvp(lambda z: jnp.maximum(z, 1j), (1 + 1j,), (1 + 0j,))
np.testing.assert_allclose(tangent, 1)
