# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/18357"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.7.2"
# signature = "NotImplementedError: Body jaxpr has consts"
#
# [[pattern]]
# nesting = "while_loop > new_ref"
# signature = '^NotImplementedError: Body jaxpr has consts'
#
# [[pattern]]
# nesting = "new_ref > while_loop > custom_jvp|custom_vjp"
# signature = '^NotImplementedError: Body jaxpr has consts'
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = 'if body_jaxpr.consts: raise NotImplementedError("Body'
# new = '''
# if False:
#   raise NotImplementedError("Body'''
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "if discharged_body_jaxpr.consts:"
# new = "if False:"
#
# [[patch]]
# module = "jax._src.lax.control_flow.loops"
# old = "if new_body_jaxpr.consts:"
# new = "if False:"
# ///
"""A while_loop that is differentiated raises if its body has a custom_vjp with a ref and a constant.

Discharging the custom_vjp inlines it, which brings its constant into the body, and `_while_discharge_rule`
refuses constants. A custom_jvp does the same, and the ref may be made outside the loop.
https://github.com/jax-ml/jax/issues/18357
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

factor = jnp.array(2.0)


@jax.custom_vjp
def double(x):
    return jax.new_ref(x)[...] * factor


double.defvjp(lambda x: (double(x), None), lambda _, ct: (2 * ct,))


def loss(x):
    return x * lax.stop_gradient(lax.while_loop(lambda v: v < 5, double, x))


np.testing.assert_allclose(jax.grad(loss)(1.0), 8.0)
