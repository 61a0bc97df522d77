# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "TypeError: Error interpreting argument to addupdate as a JAX value"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# signature = '^TypeError: Error interpreting argument to addupdate'
#
# [[patch]]
# module = "jax._src.state.primitives"
# old = "x_tangent = ad_util.instantiate(x_tangent) if ref_tangent.aval.kind != \"no_grad_no_remat\":"
# new = '''if type(ref_tangent) is ad_util.Zero and type(x_tangent) is ad_util.Zero:
#   return addupdate_p.bind(ref_primal, x_primal, *idx, **params), []
# x_tangent = ad_util.instantiate(x_tangent)
# if ref_tangent.aval.kind != "no_grad_no_remat":'''
# ///
"""grad raises if the function adds a value with a stopped gradient to a ref that it closes over."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

ref = jax.new_ref(jnp.zeros(()))

def loss(x):
    jax.ref.addupdate(ref, ..., lax.stop_gradient(jnp.ones(())))
    return x

np.testing.assert_allclose(jax.grad(loss)(1.0), 1)
