# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/16614"
# kind = "bug"
# measured_from = "0.4.12"
# measured_on = ["cpu"]
# unmeasured = [">0.4.14,<0.4.18"]
# rewrites = ["no symbolic_zeros"]
#
# [[affected]]
# first = "0.4.12"
# fixed = "0.4.18"
# signature = "StoreException: Store occupied with not-equal value"
#
# [[pattern]]
# nesting = "grad|vjp > scan|while_loop > custom_vjp"
# signature = '^StoreException'
# ///
"""grad of a scan whose body calls a custom_vjp(symbolic_zeros=True) function whose residuals depend on
which arguments are perturbed. The carry fixed point reruns the rule and JAX raises StoreException.
https://github.com/jax-ml/jax/issues/16614
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@jax.custom_vjp
def prod(a, b):
    return a * b


def prod_fwd(a, b):
    saved = {"b": b.value}
    if b.perturbed:
        saved["a"] = a.value
    return a.value * b.value, saved


def prod_bwd(saved, ct):
    return ct * saved["b"], (ct * saved["a"] if "a" in saved else None)


prod.defvjp(prod_fwd, prod_bwd, symbolic_zeros=True)


def run(s):
    step = lambda c, _: ((prod(*c), c[0]), None)
    return lax.scan(step, (s, jnp.float32(2)), None, length=3)[0][0]  # 4 s^3


np.testing.assert_allclose(jax.grad(run)(jnp.float32(1.5)), 27.0)
