# /// transfuzz
# format = 2
# title = "grad of checkify is silently wrong if a custom_vjp saves an argument as a residual"
# source = "found by transfuzz"
# culprit = "3699aa74ef3e95cb267349ce4c6fc54032f4ea86"
# kind = "bug"
# needs = ["jax.experimental.checkify.check"]
# measured_on = ["cpu"]
# measured_from = "0.6.1"
#
# [[affected]]
# first = "0.6.2"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "checkify > custom_vjp|odeint"
# signature = '.'
#
# [[pattern]]
# nesting = "checkify > export|symbolic_shape"
# signature = '.'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "*err_vals, *in_vals, out_trees=out_trees, symbolic_zeros=symbolic_zeros,"
# new = '''*err_vals, *in_vals, symbolic_zeros=symbolic_zeros,
# out_trees=lambda: (*out_trees()[:2], [f if f is None else f + num_errs for f in out_trees()[2]]),'''
# ///
"""The gradient of a checkified function is wrong, with no error, if a custom_vjp after a check saves one of its
arguments as a residual.

Such a residual is kept as an index into the arguments. checkify puts its errors in front of them and leaves the
index as it is, so the backward rule gets an error's flag or code in place of the residual.
"""
import jax
import numpy as np
from jax.experimental import checkify


@jax.custom_vjp
def square(x):
    return x * x

square.defvjp(lambda x: (square(x), x), lambda x, ct: (2 * x * ct,))

def loss(x):
    checkify.check(x > 0, "x must be positive")
    return square(x)

np.testing.assert_allclose(jax.grad(lambda x: checkify.checkify(loss)(x)[1])(3.0), 6)
