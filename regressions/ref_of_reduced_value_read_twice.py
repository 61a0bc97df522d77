# /// transfuzz
# format = 1
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.new_ref", "jax.sharding.PartitionSpec.reduced"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.12.1"
# signature = "'Ref' object has no attribute 'val'"
# ///
"""Outside a jit, grad by a reduced value raises if it is put in a ref that is read twice.

The backward pass adds unreduced cotangents to a ref, and lower_jaxpr takes that ref for a tracer.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))


def doubled(x):
    ref = jax.new_ref(x)
    return ref[...] + ref[...]


gradient = jax.grad(doubled)(jax.device_put(jnp.array(1.0), P(reduced={"x"})))
np.testing.assert_allclose(jax.reshard(gradient, P()), 2)
