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
# signature = "got axis spec None but output was batched on axis"
#
# [[pattern]]
# nesting = "jacfwd > new_ref"
# signature = '^ValueError: at vmap \['
# ///
"""jacfwd raises if the function returns what it reads from a ref of a constant."""
import jax
import jax.numpy as jnp
import numpy as np


def constant(x):
    return jax.new_ref(jnp.ones(()))[...]

np.testing.assert_allclose(jax.jacfwd(constant)(1.0), 0)
