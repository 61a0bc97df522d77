# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["JAX arrays"]
#
# [[affected]]
# signature = "ValueError: Resource axis: x of"
#
# [[pattern]]
# nesting = "hessian|jacfwd|jacrev"
# signature = '^ValueError: Resource axis \[named_sharding'
# ///
"""With an explicit mesh set, jacfwd by a NumPy array raises if the result is sharded, and so does hessian.

The Jacobian gets the spec of the result on the mesh of the argument, which has none.
"""
import jax
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

def spread(x):
    return jax.sharding.reshard(jax.sharding.reshard(x, P("x")), P())

np.testing.assert_allclose(jax.hessian(spread)(np.ones(2)), np.zeros((2, 2, 2)))
