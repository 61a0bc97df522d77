# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/pull/13837"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.7.2"
# signature = "NotImplementedError: No state discharge rule implemented for primitive: custom_jvp_call"
#
# [[pattern]]
# nesting = "custom_jvp|custom_linear_solve|custom_vjp > new_ref"
# signature = '^NotImplementedError: No state discharge rule implemented'
# ///
"""jit of a custom_jvp that makes a ref of its own raises, though the function is pure.

custom_jvp_call has no discharge rule; the pull request that adds one is open. custom_linear_solve and the
primitive behind optimize_remat have none either.
https://github.com/jax-ml/jax/pull/13837
"""
import jax
import numpy as np


@jax.custom_jvp
def double(x):
    ref = jax.new_ref(x)
    ref[...] += x
    return ref[...]


double.defjvp(lambda primals, tangents: (double(*primals), 2 * tangents[0]))
np.testing.assert_allclose(jax.jit(double)(1.0), 2.0)
