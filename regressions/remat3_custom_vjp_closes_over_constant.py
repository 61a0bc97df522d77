# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no flags"]
#
# [[affected]]
# fixed = "0.11.1"
# signature = "CustomVJPException: Detected differentiation of a custom_vjp function with respect to a closed-over"
#
# [[pattern]]
# nesting = "grad|vjp > checkpoint > custom_vjp"
# traits = ["jax_remat3=True"]
# signature = '^CustomVJPException'
# ///
"""With jax_remat3, a custom_vjp in a checkpoint is refused for closing over an array that is constant."""

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_remat3", True)
gain = jnp.array(2.0)
scale = jax.custom_vjp(lambda x: gain * x)
scale.defvjp(lambda x: (scale(x), None), lambda saved, ct: (2 * ct,))
np.testing.assert_allclose(jax.grad(lambda x: jax.checkpoint(lambda: scale(x))())(1.0), 2)
