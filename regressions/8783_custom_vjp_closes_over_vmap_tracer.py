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
# traits = ["custom_vjp closes over batched"]
# signature = 'length mismatch|post_process_custom_vjp_call'
# ///
"""grad over vmap over a custom_vjp whose only mapped input comes through its closure.

It needs residuals that differ in number from the outputs.
https://github.com/jax-ml/jax/issues/8783
"""
import jax
import jax.numpy as jnp
import numpy as np


def sum_of_shifted_squares(u):
    def one(shift):
        square = jax.custom_vjp(lambda v: (v + shift) ** 2)
        square.defvjp(
            lambda v: ((v + shift) ** 2, (v + shift, v)),
            lambda saved, ct: (2 * saved[0] * ct,),
        )
        return square(u)

    return jax.vmap(one)(jnp.array([1.0, 2.0])).sum()


np.testing.assert_allclose(jax.grad(sum_of_shifted_squares)(0.5), 8.0)
