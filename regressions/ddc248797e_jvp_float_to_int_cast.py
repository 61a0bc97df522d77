# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/commit/ddc248797e"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# rewrites = ["JAX arrays"]
#
# [[affected]]
# first = "0.2.8"
# fixed = "0.2.10"
# signature = "AttributeError: 'float' object has no attribute 'shape'"
#
# [[affected]]
# first = "0.2.10"
# fixed = "0.4.25"
# signature = "AttributeError: 'float' object has no attribute 'aval'"
#
# [[pattern]]
# nesting = "jvp"
# traits = ["as_int"]
# signature = "object has no attribute 'aval'"
# ///
"""jvp through a float-to-int cast of a Python scalar with a Python scalar tangent: the rule asks the
tangent for an attribute that a Python float lacks.
https://github.com/jax-ml/jax/commit/ddc248797e
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

out, dot = jax.jvp(lambda v: v * lax.convert_element_type(v, jnp.int32), (3.5,), (2.0,))
np.testing.assert_allclose([out, dot], [10.5, 6.0])
