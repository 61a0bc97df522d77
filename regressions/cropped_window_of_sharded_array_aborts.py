# /// transfuzz
# format = 2
# title = "`reduce_window` with negative padding of a sharded array aborts"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "crash: SIGABRT"
#
# [[pattern]]
# traits = ["window_max"]
# signature = '^crash: SIGABRT'
#
# [[pattern]]
# traits = ["window_sum"]
# signature = '^crash: SIGABRT'
# ///
"""Negative padding and a base dilation, along an axis that is sharded, end the process."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))
x = jax.device_put(jnp.array([0.0, 4.0]), NamedSharding(mesh, P("x")))
y = lax.reduce_window(x, -np.inf, lax.max, (2,), (1,), ((-1, 0),), base_dilation=(2,))
np.testing.assert_array_equal(y, [4])
