# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/16076"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Reverse-mode differentiation does not work for lax.while_loop or lax.fori_loop with dynamic start/st"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.random.ball", "jax.random.beta", "jax.random.chisquare", "jax.random.dirichlet", "jax.random.f", "jax.random.gamma", "jax.random.generalized_normal", "jax.random.loggamma", "jax.random.t", "jax.scipy.special.gammainccinv", "jax.scipy.special.gammaincinv", "lax.random_gamma_grad"]
# signature = '^ValueError: Reverse-mode differentiation does not work for lax\.while_loop or lax\.fori_loop with dynamic start/st'
# ///
"""The gamma sampler has a first derivative, but grad of grad meets a while_loop. So it does for the samplers
that are built on it, and for the inverses of the incomplete gamma functions.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

p = jnp.array(2.55, "float32")
q = jnp.array(1.0, "float32")
f = lambda p, q: lax.random_gamma_grad(p, q)
along = lambda q: f(p, q)
gradient = jax.grad(along)
result = gradient(q)

np.testing.assert_allclose(result.item(), 0.3739677072, rtol=0, atol=0.0374)
