# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.7.0"
# signature = "Exception: Leaked trace DynamicJaxprTrace"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > shard_map"
# traits = ["jax_check_tracer_leaks=True"]
# signature = '^Exception: Leaked trace|^TypeError: Argument . \[core.py:typeof'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "finalize(tracer, self.finalize_const, var, id_c)"
# new = "pass"
# ///
"""The leak checker reports a leak in the gradient of a shard_map with a psum.

Its staging trace stays alive in `weakref.finalize`, which holds a method of it for each constant.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_check_tracer_leaks", True)
jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), ["batch"])
total = jax.shard_map(lambda x: lax.psum(jnp.sin(x), "batch"), mesh=mesh, in_specs=jax.P("batch"), out_specs=jax.P())
np.testing.assert_allclose(jax.jit(jax.grad(lambda x: total(x)[0]))(jnp.zeros(2)), [1.0, 1.0])
