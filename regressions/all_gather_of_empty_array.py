# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["no empty axis"]
#
# [[affected]]
# signature = "ValueError: Cannot lower jaxpr with verifier errors"
#
# [[pattern]]
# traits = ["all_gather", "empty array"]
# signature = '^ValueError: Cannot lower jaxpr with verifier errors'
#
# [[pattern]]
# traits = ["empty array", "psum_scatter"]
# signature = '^ValueError: Cannot lower jaxpr with verifier errors'
# ///
"""A tiled all_gather or psum_scatter along an empty axis passes tracing and fails in lowering.

StableHLO refuses an empty axis there, and the lowering rules do not leave the op out.
"""
import jax
import jax.numpy as jnp
from jax import P, lax

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ("x",))

gather = jax.shard_map(lambda x: lax.all_gather(x, "x", tiled=True), mesh=mesh, in_specs=P("x"), out_specs=P("x"))

assert gather(jnp.zeros((0, 2))).shape == (0, 2)
