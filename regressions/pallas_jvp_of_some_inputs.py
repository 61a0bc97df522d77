# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.pallas.pallas_call"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.1"
# signature = "ValueError: safe_zip() argument"
#
# [[pattern]]
# nesting = "jvp > pallas_call"
# signature = '^(ValueError|AssertionError|IndexError).*\[(hlo_interpreter|pallas_call)\.py'
#
# [[patch]]
# module = "jax._src.pallas.pallas_call"
# old = "nonzero_tangents = [not isinstance(t, ad_util.Zero) for t in tangents]"
# new = '''tangents = [ad_util.instantiate(t) for t in tangents]
# nonzero_tangents = [True] * len(tangents)'''
# ///
"""The derivative of a pallas_call raises unless every input has a tangent.

The rule drops the tangents that are zero, and keeps their block mappings.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas


def add(x_ref, y_ref, out_ref):
    out_ref[...] = x_ref[...] + y_ref[...]


added = pallas.pallas_call(add, jax.ShapeDtypeStruct((2,), "float32"), interpret=True)
ones = jnp.ones(2)
np.testing.assert_allclose(jax.jvp(lambda x: added(x, ones), (ones,), (ones,))[1], [1, 1])
