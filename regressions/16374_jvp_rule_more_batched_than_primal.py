# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/16374"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.4.4"
# signature = "TypeError: broadcast_in_dim broadcast_dimensions must have length equal to operand ndim"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > custom_jvp"
# traits = ["marked rule"]
# signature = '^wrong shape$|broadcast_dimensions must have length'
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > jit|scan|cond|checkpoint|while_loop > custom_jvp"
# signature = '^wrong shape$|broadcast_dimensions must have length|_vjp_check_ct_avals'
# ///
"""jvp of vmap of jit of a custom_jvp whose primal output ignores the batched argument while its tangent
depends on it: function and rule disagree about which outputs are batched.
The class that https://github.com/jax-ml/jax/commit/eb5f5b4978 attributes to jax#16374.
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_jvp
def gate(v, gain):
    return v


gate.defjvp(lambda p, t: (gate(*p), t[0] * p[1]))
gains = jnp.array([2.0, 3.0, 5.0])
run = jax.jit(lambda v: jax.vmap(gate, (None, 0))(v, gains))
out, dot = jax.jvp(run, (jnp.float32(7),), (jnp.float32(1),))
np.testing.assert_allclose([out, dot], [[7, 7, 7], [2, 3, 5]])
