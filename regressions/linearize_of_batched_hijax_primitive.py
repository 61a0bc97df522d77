# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.11.1"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "NotImplementedError: for linearize support, subclass"
#
# [[pattern]]
# nesting = "vmap"
# signature = '^NotImplementedError: for linearize support, subclass \[hijax.py:lin'
#
# [[patch]]
# module = "jax._src.hijax"
# old = "self.params = dict(prim=prim, axis_data=axis_data, in_dims=in_dims,"
# new = '''def lin(_, *primals):
#   return self(*primals), primals
# def linearized(primals, *tangents):
#   return self.jvp(primals, tangents)[1]
# self.lin, self.linearized = lin, linearized
# self.params = dict(prim=prim, axis_data=axis_data, in_dims=in_dims,'''
# ///
"""linearize raises for a vmap of a hijax primitive, such as a custom_jvp under jax_custom_jvp3.

VmapOf has rules for jvp and vjp, but none for linearize. From 0.11.2 on, a batched custom_root meets it
without a flag.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_custom_jvp3", True)
double = jax.custom_jvp(lambda x: 2 * x)
double.defjvp(lambda primals, tangents: (double(*primals), 2 * tangents[0]))

_, push = jax.linearize(jax.jit(jax.vmap(double)), jnp.ones(2))
np.testing.assert_allclose(push(jnp.ones(2)), 2)
