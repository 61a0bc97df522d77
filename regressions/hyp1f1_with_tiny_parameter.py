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
# ops = ["jax.scipy.special.hyp1f1"]
# points = ["p=1e-07", "q=1e-07"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.hyp1f1"]
# points = ["p=1e-37"]
# signature = '^wrong value in \S+ at a tiny number$'
# ///
"""With a tiny second parameter, the derivative of hyp1f1 loses its digits in float32."""
import jax
import jax.numpy as jnp
import numpy as np

p = jnp.array(0.91, "float32")
s = jnp.array(-0.4, "float32")
q = jnp.array(1e-07, "float32")
f = lambda p, q, s: jax.scipy.special.hyp1f1(p, q, s)
along = lambda q: f(p, q, s)
jacobian = jax.jacfwd(along)
result = jacobian(q)

np.testing.assert_allclose(result.item(), 2.487312715e+13, rtol=0, atol=2.49e+12)
