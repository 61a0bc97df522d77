# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Reverse-mode differentiation does not work for lax.while_loop or lax.fori_loop with dynamic start/st"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.special.hyp1f1", "jax.scipy.special.hyp2f1"]
# signature = '^ValueError: Reverse-mode differentiation does not work for lax\.while_loop or lax\.fori_loop with dynamic start/st'
# ///
"""hyp1f1 and hyp2f1 have first derivatives in their parameters, but grad of grad meets a while_loop."""
import jax
import jax.numpy as jnp
import numpy as np

p = jnp.array(0.91, "float32")
s = jnp.array(-0.4, "float32")
q = jnp.array(1.0, "float32")
f = lambda p, q, s: jax.scipy.special.hyp1f1(p, q, s)
along = lambda q: f(p, q, s)
gradient = jax.grad(along)
gradient2 = jax.grad(gradient)
result = gradient2(q)

np.testing.assert_allclose(result.item(), -0.5224901097, rtol=0, atol=0.0523)
