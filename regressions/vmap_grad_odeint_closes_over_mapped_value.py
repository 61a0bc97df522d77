# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.4.4,<0.4.12", ">0.4.14,<0.4.18"]
#
# [[affected]]
# first = "0.4.4"
# fixed = "0.4.12"
# signature = "UnexpectedTracerError"
#
# [[affected]]
# first = "0.4.12"
# fixed = "0.4.18"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.4.18"
# fixed = "0.4.26"
# signature = "TypeError: Argument 'Traced"
#
# [[affected]]
# first = "0.4.26"
# fixed = "0.4.27"
# signature = "zip() argument 2 is shorter than argument 1"
#
# [[affected]]
# first = "0.4.27"
# fixed = "0.4.36"
# signature = "UnexpectedTracerError"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.7.2"
# signature = "zip() argument 2 is shorter than argument 1"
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
# nesting = "vmap > grad|vjp > odeint"
# traits = ["odeint closes over batched"]
# signature = 'UnexpectedTracerError|No constant handler|zip|TypeError: Argument'
#
# [[pattern]]
# nesting = "vmap > odeint"
# traits = ["jax_check_tracer_leaks=True", "odeint closes over batched"]
# signature = '^Exception: Leaked trace BatchTrace'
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
"""vmap over grad over odeint, whose dynamics close over the mapped value.

closure_convert hoists only what might be perturbed, so the batch tracer stays in the dynamics and leaks
from the adjoint. Passing the rate in *args works. 8783_grad_vmap_odeint has the two in the other order.
The leak checker finds the same tracer with no grad, in the cache of the jit around the solver.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.ode import odeint


def sensitivity(rate):
    return jax.grad(lambda y0: odeint(lambda y, t: -rate * y, y0, jnp.array([0.0, 1.0]))[-1])(1.0)


rates = jnp.array([0.5, 2.0])
np.testing.assert_allclose(jax.vmap(sensitivity)(rates), np.exp(-rates), rtol=1e-4)
