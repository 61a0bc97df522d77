# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.11.1"
# rewrites = ["no flags"]
#
# [[affected]]
# fixed = "0.12.0"
# signature = "the gradient is"
#
# [[pattern]]
# nesting = "grad|vjp > vmap > custom_jvp"
# traits = ["jax_custom_jvp3=True", "rule for several outputs"]
# signature = '^wrong value'
# ///
"""With jax_custom_jvp3, the gradient of a vmap of a custom_jvp is silently too large, by the batch size.

That is so for an output that is not mapped, beside one that is.
"""
import jax
import jax.numpy as jnp

jax.config.update("jax_custom_jvp3", True)

def pair(a, b):
    return a, a * b

f = jax.custom_jvp(pair)
f.defjvp(lambda primals, tangents: jax.jvp(pair, primals, tangents))
slope = jax.grad(lambda a: jax.vmap(lambda b: f(a, b)[0])(jnp.ones(2)).sum())(1.0)
assert slope == 2, f"the gradient is {slope}"
