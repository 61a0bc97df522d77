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
# ops = ["jax.scipy.stats.pareto.logcdf", "jax.scipy.stats.pareto.sf"]
# points = ["u=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.pareto.pdf"]
# points = ["p=1e-37", "u=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.pareto.pdf"]
# points = ["p=1e-07", "p=1e-37", "u=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.pareto.sf"]
# points = ["u=1e-37"]
# signature = '^inaccurate in \S+ at a tiny number$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.stats.pareto.cdf"]
# points = ["u=1e-37"]
# signature = '^not finite in \S+ at a tiny number$'
# ///
"""With a tiny shape or scale, derivatives of the Pareto distribution are not finite in float32."""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array(0.9, "float32")
u = jnp.array(0.15, "float32")
p = jnp.array(1e-30, "float32")
f = lambda x, p, u: jax.scipy.stats.pareto.pdf(x, p, -6, u)
along = lambda p: f(x, p, u)
jacobian = jax.jacfwd(along)
result = jacobian(p)

np.testing.assert_allclose(result.item(), 0.1449275367, rtol=0, atol=0.0145)
