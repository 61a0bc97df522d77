# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.32"
# rewrites = ["no optimize_remat"]
#
# [[affected]]
# first = "0.7.0"
# signature = "ValueError: foreach() argument"
#
# [[pattern]]
# nesting = "custom_vjp"
# traits = ["optimize_remat", "rule for several outputs"]
# signature = '^ValueError \[partial_eval.py:_dce_jaxpr'
# ///
"""jit of grad of a scan over a custom_vjp with optimize_remat raises if one of its outputs is unused.

`_remat_opt_dce` first drops the output from fwd, and not from the function itself. When a later pruning
falls back on that function, it has one output more than the equation.
"""
import jax
import numpy as np
from jax import lax


@jax.custom_vjp
def pair(x, y):
    return x + y, x * y


pair.defvjp(
    lambda x, y: ((x + y, x * y), (x, y, x + y)),
    lambda saved, ct: (ct[0] + saved[1] * ct[1], ct[0] + saved[0] * ct[1]),
    optimize_remat=True,
)


def loss(x):
    return lax.scan(lambda total, _: (pair(x, total)[0], None), 0.0, None, length=2)[0]


np.testing.assert_allclose(jax.jit(jax.grad(loss))(1.0), 2.0)
