# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
# rewrites = ["float32"]
#
# [[affected]]
# first = "0.7.0"
# signature = "AssertionError: the scratch memory is out of all proportion"
#
# [[pattern]]
# traits = ["convolution", "large array"]
# signature = '^out of memory|^hang'
# ///
"""On a CPU, a grouped convolution in float64 takes memory and time in the square of its number of groups.

XLA has a grouped kernel only for narrower floats, and turns any other filter into a dense, block-diagonal one.
20,000 groups of one weight each then need gigabytes.
"""
import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)
GROUPS = 1000


def depthwise(x, weights):
    return lax.conv_general_dilated(x, weights, (1,), "VALID", feature_group_count=GROUPS)


x, weights = jnp.ones((2, GROUPS, 2)), jnp.ones((GROUPS, 1, 1))
scratch = jax.jit(depthwise).lower(x, weights).compile().memory_analysis().temp_size_in_bytes
assert scratch < 20 * x.nbytes, "the scratch memory is out of all proportion"
