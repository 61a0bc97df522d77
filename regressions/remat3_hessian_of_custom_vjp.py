# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["with jax_custom_vjp3"]
#
# [[affected]]
# first = "0.11.0"
# signature = "TypeError: can't apply forward-mode autodiff"
#
# [[pattern]]
# nesting = "jvp > grad|vjp > checkpoint > custom_vjp"
# traits = ["jax_remat3=True"]
# signature = 'apply forward-mode autodiff'
# ///
"""With jax_remat3, the Hessian of a checkpoint around a custom_vjp raises.

`RematTrace.process_custom_vjp_call` hands the custom_vjp on whole, where the reverse derivative should have replaced
it with its fwd. So forward mode meets it. It works without the flag, or with jax_custom_vjp3 too.
"""
import jax
import numpy as np

jax.config.update("jax_remat3", True)


@jax.custom_vjp
def square(x):
    return x * x


square.defvjp(lambda x: (x * x, x), lambda x, ct: (2 * x * ct,))
np.testing.assert_allclose(jax.hessian(jax.checkpoint(square))(3.0), 2.0)
