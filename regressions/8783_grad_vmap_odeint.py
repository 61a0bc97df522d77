# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/8783"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.19"
# fixed = "0.2.23"
# signature = "AssertionError: length mismatch"
#
# [[affected]]
# first = "0.2.23"
# fixed = "0.2.27"
# signature = "mul requires arguments to have the same dtypes"
#
# [[affected]]
# first = "0.2.27"
# fixed = "0.4.4"
# signature = "UnexpectedTracerError"
#
# [[affected]]
# first = "0.4.4"
# fixed = "0.4.27"
# signature = "TypeError: slice start_indices must have length equal to the number of dimensions"
#
# [[affected]]
# first = "0.4.27"
# fixed = "0.4.36"
# signature = "TypeError: can't apply forward-mode autodiff (jvp) to a custom_vjp function"
#
# [[affected]]
# first = "0.4.36"
# fixed = "0.4.38"
# signature = "TypeError: slice start_indices must have length equal to the number of dimensions"
#
# [[affected]]
# first = "0.4.38"
# signature = "IndexError"
#
# [[pattern]]
# nesting = "grad|vjp > vmap > odeint"
# traits = ["odeint closes over batched"]
# signature = 'Error|wrong shape'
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
"""jit over grad over vmap over odeint, whose dynamics close over a mapped and a differentiated value.

The mapped array must be made outside the jit: made inside, it passes on 0.4.28 and 0.12.1.
The state is complex; y(1) = exp(-i (w + drive / 3)).
https://github.com/jax-ml/jax/issues/8783
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.ode import odeint

jax.config.update("jax_enable_x64", True)
frequencies = jnp.array([0.5, 1.0, 1.5])


def total(drive):
    def one(w):
        path = odeint(lambda y, t: -1j * (w + drive * t**2) * y, jnp.ones(2, complex), jnp.array([0.0, 1.0]))
        return path[-1, 0].real

    return jax.vmap(one)(frequencies).sum()


value, slope = jax.jit(jax.value_and_grad(total))(0.9)
np.testing.assert_allclose(value, np.cos(frequencies + 0.3).sum(), rtol=1e-5)
np.testing.assert_allclose(slope, -np.sin(frequencies + 0.3).sum() / 3, rtol=1e-5)
