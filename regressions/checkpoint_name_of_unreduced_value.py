# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing reduced"]
#
# [[affected]]
# first = "0.12.1"
# signature = "AttributeError: 'UnreducedArray' object has no attribute 'val'"
#
# [[pattern]]
# traits = ["reshard"]
# signature = "^AttributeError: 'UnreducedArray' object has no attribute 'val'"
#
# [[pattern]]
# traits = ["device_put"]
# signature = "^AttributeError: 'UnreducedArray' object has no attribute 'val'"
# ///
"""Under jit, checkpoint_name of an unreduced value raises.

An unreduced array is lowered as a hijax type is. The primitive does not count itself as high, so its
equation is kept, and is handed the lowered value.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.ad_checkpoint import checkpoint_name
from jax.sharding import AxisType, reshard

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

total = jax.jit(lambda x: reshard(checkpoint_name(reshard(x, P(unreduced={"x"})), "kept"), P()))
np.testing.assert_allclose(total(jnp.array(1.0)), 1)
