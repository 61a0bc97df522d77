# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no symbolic_zeros"]
#
# [[affected]]
# fixed = "0.11.0"
# signature = "TypeError: 'CustomVJPPrimal' object is not callable"
#
# [[pattern]]
# nesting = "grad|vjp > custom_vjp"
# traits = ["function in nondiff_argnums", "jax_custom_vjp3=True", "symbolic_zeros"]
# signature = "'CustomVJPPrimal' object is not callable"
#
# [[pattern]]
# nesting = "grad|vjp > custom_vjp"
# traits = ["jax_custom_vjp3=True", "symbolic_zeros"]
# signature = '^ValueError: Non-hashable static arguments'
# ///
"""With jax_custom_vjp3 and symbolic zeros, the forward rule gets a CustomVJPPrimal for a nondiff argument."""

import jax
import jax.numpy as jnp

jax.config.update("jax_custom_vjp3", True)
apply = jax.custom_vjp(lambda f, x: f(x), nondiff_argnums=(0,))
apply.defvjp(lambda f, x: (f(x.value), None), lambda f, saved, ct: (ct,), symbolic_zeros=True)
assert jax.grad(lambda x: apply(jnp.positive, x))(0.5) == 1
