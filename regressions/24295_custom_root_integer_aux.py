# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/24295"
# kind = "bug"
# measured_from = "0.2.15"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.4.34"
# fixed = "0.11.2"
# signature = "TypeError: Custom JVP rule must produce primal and tangent outputs with corresponding shapes and"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > custom_root"
# traits = ["has_aux", "integer output"]
# signature = 'Custom JVP rule must produce'
#
# [[patch]]
# module = "jax._src.lax.control_flow.solves"
# old = "_map(ad_util.zeros_like_jaxval, aux)"
# new = "[ad_util.zeros_like_aval(core.typeof(x).to_tangent_aval()) for x in aux]"
# ///
"""Differentiating custom_root(has_aux=True) whose solver returns an integer beside the root: the
built-in rule makes an integer tangent where float0 is required.
https://github.com/jax-ml/jax/issues/24295
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def half(k):
    solver = lambda f, guess: (k / 2, jnp.int32(6))
    root, steps = lax.custom_root(lambda u: 2 * u - k, jnp.float32(0), solver, lambda g, y: y / g(1.0), has_aux=True)
    return root * steps


np.testing.assert_allclose(jax.grad(half)(jnp.float32(3)), 3)
