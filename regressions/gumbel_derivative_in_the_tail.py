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
# ops = ["jax.scipy.stats.gumbel_l.cdf"]
# points = ["x=-100.37", "x=-100000.37", "x=100000.37", "x=1e+10"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gumbel_l.logcdf", "jax.scipy.stats.gumbel_l.pdf", "jax.scipy.stats.gumbel_l.sf"]
# points = ["x=100000.37", "x=1e+10"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gumbel_r.cdf", "jax.scipy.stats.gumbel_r.pdf", "jax.scipy.stats.gumbel_r.sf"]
# points = ["x=-100000.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.gumbel_r.logsf"]
# points = ["x=-100.37", "x=-100000.37", "x=-20.37"]
# signature = '^not finite in \S+ at a large number$'
#
# [[pattern]]
# ops = ["jax.scipy.stats.gumbel_r.sf"]
# points = ["x=20.37"]
# signature = '^inaccurate in \S+ at a large number$'
# ///
"""Far in the steep tail of the Gumbel distributions, derivatives are NaN, where they underflow to 0."""
import jax
import jax.numpy as jnp
import numpy as np

s = jnp.array(-0.86, "float32")
g = jnp.array(1.44, "float32")
x = jnp.array(100000.37, "float32")
f = lambda x, s, g: jax.scipy.stats.gumbel_l.sf(x, s, g)
along = lambda x: f(x, s, g)
jacobian = jax.jacfwd(along)
result = jacobian(x)

np.testing.assert_allclose(result.item(), 0, rtol=0, atol=1.19e-05)
