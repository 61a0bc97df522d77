# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.12.2"
#
# [[affected]]
# signature = "ValueError: Length of sharding.spec"
# ///
"""With an explicit mesh set, jit of a psum over the axis of a vmap raises, though nothing is sharded."""
import jax
import jax.numpy as jnp
import numpy as np

with jax.set_mesh(jax.make_mesh((1,), ("x",), axis_types=(jax.sharding.AxisType.Explicit,))):
    x = jnp.array([1.0, 2.0])
    total = jax.jit(lambda: jax.vmap(lambda y: jax.lax.psum(y, "batch"), axis_name="batch")(x))()
np.testing.assert_array_equal(total, [3, 3])
