# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no mesh"]
#
# [[affected]]
# first = "0.11.1"
# fixed = "0.12.2"
# signature = "ValueError: For primitive broadcast_in_dim, context mesh"
#
# [[affected]]
# first = "0.12.2"
# signature = "ValueError: Cannot lower jaxpr with verifier errors"
#
# [[pattern]]
# nesting = "checkify > while_loop"
# signature = '^ValueError: Cannot lower jaxpr with verifier errors'
#
# [[pattern]]
# nesting = "checkify > while_loop"
# traits = ["check"]
# signature = '^TypeError: select cases must have the same shapes'
# ///
"""With an explicit mesh set, checkify of a check and then a while_loop fails in lowering, though nothing is
sharded.
"""
import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import checkify
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
positive, limit = jnp.array(True), jnp.array(2)

def count():
    checkify.check(positive, "not positive")
    return lax.while_loop(lambda i: i < limit, lambda i: i + 1, 0)

assert checkify.checkify(count)()[1] == 2
