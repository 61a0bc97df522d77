# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/8783"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.2.9"
# signature = "has no attribute 'post_process_custom_vjp_call'"
#
# [[affected]]
# first = "0.2.9"
# fixed = "0.2.27"
# signature = "AssertionError: length mismatch"
#
# [[pattern]]
# nesting = "grad|vjp > vmap > custom_vjp"
# traits = ["custom_vjp closes over batched", "function in nondiff_argnums"]
# signature = 'length mismatch|post_process_custom_vjp_call'
# ///
"""jit over grad over vmap over a custom_vjp that takes, in nondiff_argnums, a function closing over the mapped value.

It needs the output to be saved as a residual.
https://github.com/jax-ml/jax/issues/8783
"""
import jax
import jax.numpy as jnp
import numpy as np

call_exponential = jax.custom_vjp(lambda fn, v: fn(v), nondiff_argnums=(0,))
call_exponential.defvjp(lambda fn, v: (fn(v), fn(v)), lambda fn, out, ct: (out * ct,))


def total(u, shifts):
    return jax.vmap(lambda shift: call_exponential(lambda v: jnp.exp(v - shift), u))(shifts).sum()


got = jax.jit(jax.grad(total))(1.0, jnp.array([0, 1]))
np.testing.assert_allclose(got, np.e + 1, rtol=1e-6)
