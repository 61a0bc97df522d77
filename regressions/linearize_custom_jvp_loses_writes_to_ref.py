# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# first = "0.7.2"
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > custom_jvp|custom_linear_solve > new_ref"
# signature = '^wrong value'
#
# [[pattern]]
# nesting = "custom_jvp|custom_linear_solve|while_loop > new_ref"
# signature = '_check_(no|for)_returned_refs|no attribute .?(ref|nospec|arg_names)|Attempting to pass a Ref|JaxprInputEffect|empty_like_aval|returned a ref'
#
# [[pattern]]
# nesting = "new_ref"
# traits = ["jax_use_direct_linearize=False"]
# signature = '^wrong value|_check_(no|for)_returned_refs|no attribute .?(ref|nospec|arg_names)|Attempting to pass a Ref|JaxprInputEffect|empty_like_aval|returned a ref'
# ///
"""linearize of a custom_jvp whose rule differentiates a function with an inner ref gives a tangent of zero.

The tangent ref starts from zeros, so partial evaluation takes it for known and reads it at once, before the
writes of unknown tangents, which it stages. Reverse mode raises instead, since that ref is then no
accumulator, and so does control flow or a shard_map, which takes it for a residual. The JVP rule of
custom_linear_solve is split in the same way. No report found.
"""
import jax
import jax.numpy as jnp
import numpy as np


def double(x):
    total = jax.new_ref(jnp.zeros(()))
    jax.ref.addupdate(total, ..., 2 * x)
    return total[...]


wrapped = jax.custom_jvp(double)
wrapped.defjvp(lambda primals, tangents: jax.jvp(double, primals, tangents))
_, push = jax.linearize(wrapped, 1.0)
np.testing.assert_allclose(push(1.0), 2.0)
