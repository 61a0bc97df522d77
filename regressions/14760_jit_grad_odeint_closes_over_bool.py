# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/pull/14760"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.4.14,<0.4.18"]
#
# [[affected]]
# first = "0.4.4"
# fixed = "0.4.18"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.4.18"
# fixed = "0.7.2"
# signature = "TypeError: Argument '"
#
# [[affected]]
# first = "0.7.2"
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError"
#
# [[pattern]]
# nesting = "grad|vjp > odeint"
# traits = ["odeint closes over traced bool"]
# signature = 'UnexpectedTracerError|No constant handler|TypeError: Argument'
#
# [[pattern]]
# nesting = "odeint"
# traits = ["odeint closes over traced bool", "jax_check_tracer_leaks=True"]
# signature = '^Exception: Leaked trace'
#
# [[patch]]
# module = "jax._src.custom_derivatives"
# old = "partition_list(_maybe_perturbed, consts)"
# new = "partition_list(lambda x: isinstance(x, core.Tracer), consts)"
#
# [[patch]]
# module = "jax.experimental.ode"
# old = "return (-y_dot, *vjpfun(y_bar))"
# new = "return (-y_dot, *tree_map(lambda ct: jnp.zeros(ct.shape) if ct.dtype == jax.float0 else ct, vjpfun(y_bar)))"
#
# [[patch]]
# module = "jax.experimental.ode"
# old = "tree_map(jnp.zeros_like, args))"
# new = "tree_map(lambda x: jnp.zeros_like(x, None if jnp.issubdtype(x.dtype, jnp.inexact) else float), args))"
# ///
"""jit over grad over odeint, whose dynamics close over a traced bool.

closure_convert does not hoist a tracer that has no tangent, so it leaks from the adjoint, as an integer
does in https://github.com/jax-ml/jax/pull/14760
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.ode import odeint


@jax.jit
def sensitivity(decays):
    def final(y0):
        return odeint(lambda y, t: jnp.where(decays, -y, y), y0, jnp.array([0.0, 1.0]))[-1]

    return jax.grad(final)(1.0)


np.testing.assert_allclose(sensitivity(True), np.exp(-1), rtol=1e-4)
