# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.checkify.check"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.2"
# signature = "TypeError: Only scalar arrays can be converted to Python scalars"
#
# [[affected]]
# first = "0.11.2"
# signature = "AssertionError: the error is lost"
#
# [[pattern]]
# nesting = "checkify > custom_jvp"
# signature = '.'
#
# [[patch]]
# module = "jax._src.checkify"
# old = '''primal_errs = xs[num_consts:num_consts+num_errs]
# tangent_errs = xs[n+num_consts:n+num_consts+num_errs]'''
# new = "primal_errs, tangent_errs = xs[:num_errs], xs[n:n+num_errs]"
# ///
"""Under grad, checkify loses a failed check if a custom_jvp that closes over an array comes after it.

checkify puts its errors in front of the constants, and its JVP rule looks for them behind those. So it returns
a constant in place of the error. A further check then raises a TypeError.
"""
import jax
import jax.numpy as jnp
from jax.experimental import checkify

weights = jnp.array([2.0, 3.0])
weighted = jax.custom_jvp(lambda x: x * weights)
weighted.defjvp(lambda primals, tangents: (weighted(*primals), tangents[0] * weights))


def loss(x):
    checkify.check(x > 0, "x must be positive")
    return weighted(x).sum()


def loss_and_error(x):
    return checkify.checkify(loss)(x)[::-1]


assert loss_and_error(-1.0)[1].get() is not None
assert jax.grad(loss_and_error, has_aux=True)(-1.0)[1].get() is not None, "the error is lost"
