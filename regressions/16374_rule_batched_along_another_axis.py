# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/16374"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
# rewrites = ["no optimize_remat"]
#
# [[affected]]
# first = "0.7.0"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|vjp|linearize > jit|scan|cond|checkpoint > vmap > custom_vjp"
# traits = ["optimize_remat"]
# signature = '^wrong (value|shape)$|incompatible shapes|_vjp_check_ct_avals'
# ///
"""Under jit, a custom rule whose output is batched along another axis than the function's gives transposed results.

`BatchTrace.process_custom_vjp_call` and `process_custom_jvp_call` label the outputs with the batch axes of the
function. The rule is traced later, and nothing moves its outputs to those axes. A reshape in the rule is enough, and so
is `optimize_remat`, which batches along axis 0. It is silent if the two axes have one length; the report has
only the error that follows if they do not.
"""
import jax
import jax.numpy as jnp
import numpy as np


@jax.custom_vjp
def double(v):
    return 2 * v


double.defvjp(lambda v: (2 * v.reshape(-1, 1)[:, 0], None), lambda _, ct: (2 * ct,))
weights = jnp.array([[1.0, 2.0], [3.0, 4.0]])
by_columns = jax.jit(jax.vmap(double, in_axes=1, out_axes=1))
gradient = jax.grad(lambda x: jnp.sum(weights * by_columns(x)))(jnp.ones((2, 2)))
np.testing.assert_allclose(gradient, 2 * weights)
