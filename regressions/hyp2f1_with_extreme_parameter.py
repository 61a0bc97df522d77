# /// transfuzz
# format = 3
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["ordinary point"]
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.hyp2f1"]
# points = ["p=1e-07", "q=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# ops = ["jax.scipy.special.hyp2f1"]
# points = ["p=1e-07", "q=1e-07", "r=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.hyp2f1"]
# points = ["p=1e-37", "q=1e-37"]
# signature = '^wrong value in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.hyp2f1"]
# points = ["p=100.37", "q=100.37"]
# signature = '^wrong value in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.hyp2f1"]
# points = ["p=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""With a tiny or a large parameter, hyp2f1 and its derivative in that parameter are far off."""
import jax
import jax.numpy as jnp
import numpy as np

p = jnp.array(1.53, "float32")
q = jnp.array(1.96, "float32")
s = jnp.array(-0.79, "float32")
r = jnp.array(1e-07, "float32")
f = lambda p, q, r, s: jax.scipy.special.hyp2f1(p, q, r, s / 2)
along = lambda r: f(p, q, r, s)
result = along(r)

np.testing.assert_allclose(result.item(), -3334608.073, rtol=0, atol=3.34e+05)
