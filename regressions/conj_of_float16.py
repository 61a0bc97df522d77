# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "TypeError: conj does not accept dtype float16"
#
# [[affected]]
# first = "0.12.2"
# signature = "JaxRuntimeError"
#
# [[pattern]]
# ops = ["lax.conj"]
# signature = '^JaxRuntimeError: UNKNOWN'
# ///
"""lax.conj of a half-precision array fails in the compiler, which has no complex type of that width."""
import jax.numpy as jnp
from jax import lax

lax.conj(jnp.ones(3, "float16"))
