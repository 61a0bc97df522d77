# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.linalg.eigh_tridiagonal"]
# signature = '^wrong value( in \S+|, also as Python loops)$'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.scipy.linalg.eigh_tridiagonal"]
# signature = '^ValueError: Reverse-mode differentiation does not work for lax\.while_loop or lax\.fori_loop with dynamic start/st'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# traits = ["jax.scipy.linalg.eigh_tridiagonal"]
# signature = '^wrong value'
#
# [[patch]]
# module = "jax._src.scipy.linalg"
# old = "alpha = jnp.asarray(d)"
# new = '''if eigvals_only and select == "a":
#   return jnp_linalg.eigvalsh(jnp.diag(d) + jnp.diag(e, -1) + jnp.diag(jnp.conj(e), 1))
# alpha = jnp.asarray(d)'''
# ///
"""Forward mode gives wrong derivatives of the eigenvalues of eigh_tridiagonal, and no error.

They are found by bisection, which has no rule of its own. So each gets the derivative of a fixed point between
the two Gershgorin bounds that the search starts from. Reverse mode refuses the loop.
"""
import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np

diagonal, beside = jnp.array([1.0, 2.0, 4.0]), jnp.array([0.5, 0.25])


def trace(d):
    return jax.scipy.linalg.eigh_tridiagonal(d, beside, eigvals_only=True).sum()


np.testing.assert_allclose(jax.jacfwd(trace)(diagonal), [1.0, 1.0, 1.0], atol=1e-3)
