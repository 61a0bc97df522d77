# /// transfuzz
# format = 2
# title = "grad of jax.checkpoint whose policy saves a complex value: TypeError: reduce_precision does not accept dtype complex64"
# source = "found by transfuzz"
# culprit = "f498d7a3ba44a699d7ceec67d5ea2b12e8b7a5f6"
# kind = "bug"
# needs = ["jax.checkpoint_policies"]
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# first = "0.4.31"
# signature = "TypeError: reduce_precision does not accept dtype complex64"
#
# [[works]]
# old = "[0.5 + 0.25j, 0.5j]"
# new = "[0.5, 0.25]"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > checkpoint"
# traits = ["complex", "policy"]
# signature = '^TypeError: reduce_precision does not accept dtype'
#
# [[patch]]
# module = "jax._src.ad_checkpoint"
# old = "not dtypes.issubdtype(v.aval.dtype, np.inexact)"
# new = "not dtypes.issubdtype(v.aval.dtype, np.floating)"
# ///
"""grad of a checkpoint whose policy saves a complex value raises.

`_insert_reduce_precision` puts a reduce_precision on every inexact residual that the forward pass also uses,
and that primitive takes only real numbers.
"""
import jax
import jax.numpy as jnp
import numpy as np


def loss(z):
    return jnp.real(jnp.sin(jnp.dot(z, z)))


z = jnp.array([0.5 + 0.25j, 0.5j])
saving = jax.checkpoint(loss, policy=jax.checkpoint_policies.checkpoint_dots)
np.testing.assert_allclose(jax.grad(saving)(z), jax.grad(loss)(z), rtol=1e-5)
