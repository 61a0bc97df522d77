# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/pull/35871"
# kind = "bug"
# needs = ["jax.experimental.checkify.check"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: foreach() argument"
#
# [[pattern]]
# nesting = "checkify > custom_vjp|odeint"
# signature = '^ValueError.*\[(core.py:eval_jaxpr|custom_derivatives.py|pjit.py|ad.py|loops.py)'
#
# [[pattern]]
# nesting = "checkify > export|symbolic_shape"
# signature = '^ValueError.*\[(core.py:eval_jaxpr|custom_derivatives.py|pjit.py|ad.py|loops.py)'
#
# [[patch]]
# module = "jax._src.checkify"
# old = '''num_errs = err_tree.num_leaves
# checkified_fun = lu.wrap_init('''
# new = '''num_errs = err_tree.num_leaves
# params = dict(call_jaxpr=call_jaxpr, fwd_jaxpr_thunk=fwd_jaxpr_thunk, num_consts=num_consts, bwd=bwd,
#               out_trees=out_trees, symbolic_zeros=symbolic_zeros)
# primitive = custom_derivatives.custom_vjp_call_p
# return in_err, primitive.bind(*in_vals, **primitive.get_bind_params(params))
# checkified_fun = lu.wrap_init('''
# ///
"""grad of jit of checkify raises if a custom_vjp function, such as odeint, comes after a check.

The checked function returns the errors in front of its outputs, and its forward rule does not.
"""
import jax
import numpy as np
from jax.experimental import checkify


@jax.custom_vjp
def square(x):
    return x * x

square.defvjp(lambda x: (square(x), 2 * x), lambda slope, ct: (slope * ct,))

def loss(x):
    checkify.check(x > 0, "x must be positive")
    return square(x)

checked = jax.jit(checkify.checkify(loss))

np.testing.assert_allclose(jax.grad(lambda x: checked(x)[1])(3.0), 6)
