# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/9374"
# kind = "limitation"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.2.26"
# signature = "is not a valid JAX type"
#
# [[affected]]
# first = "0.2.26"
# fixed = "0.4.36"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.7.2"
# signature = "AssertionError: Unreachable"
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError: Encountered an unexpected tracer"
# ///
"""grad of a cond branch that calls a custom_jvp with a traced value in a nondiff_argnums slot. The rule
runs after the branch was traced and meets a dead tracer; a Python `if` works.
https://github.com/jax-ml/jax/issues/9374 (also #20889)
"""
import jax
import numpy as np
from jax import lax

damp = jax.custom_jvp(lambda k, v: v, nondiff_argnums=(0,))
damp.defjvp(lambda k, p, t: (p[0], t[0] * (k + 1)))
run = lambda v, k: lax.cond(k > 0, damp, lambda k, v: -v, k, v)
np.testing.assert_allclose(jax.grad(run)(0.5, 4.0), 5)
