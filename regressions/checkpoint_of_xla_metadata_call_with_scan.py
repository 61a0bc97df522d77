# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.11.0"
#
# [[affected]]
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "grad|vjp > checkpoint"
# ops = ["jax.experimental.xla_metadata.xla_metadata_call"]
# signature = '^AssertionError \[ad.py:fancy_bilinear_transpose'
# ///
"""The gradient of a checkpoint around an xla_metadata_call around a scan fails an assertion."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import xla_metadata


def product(x, factors):
    return lax.scan(lambda total, factor: (total * factor, None), x, factors)[0]

labelled = jax.checkpoint(xla_metadata.xla_metadata_call(product, label="on"))

np.testing.assert_allclose(jax.grad(labelled, (0, 1))(2.0, jnp.array([3.0, 4.0]))[0], 12)
