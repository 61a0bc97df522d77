# /// transfuzz
# format = 2
# title = "A grouped convolution with sharded output features gives wrong numbers"
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# fixed = "0.12.2"
# signature = "AssertionError: Arrays are not equal"
#
# [[pattern]]
# traits = ["convolution"]
# signature = '^wrong value'
# ///
"""Two groups of features over four devices: the partitioner pairs kernels with the wrong inputs."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))
x = jnp.array([[[-4.0, 1.0, -1.0], [-3.0, -4.0, -1.0]]])
kernel = jnp.array([[[-2.0, -2.0]], [[-1.0, 3.0]], [[-1.0, 3.0]], [[0.0, 2.0]]])


@jax.jit
def f():
    y = lax.conv_general_dilated(x, kernel, (1,), "VALID", feature_group_count=2)
    return lax.with_sharding_constraint(y, NamedSharding(mesh, P(None, "x")))


np.testing.assert_array_equal(f(), [[[6, 0], [7, -4], [-9, 1], [-8, -2]]])
