# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.8.0"
# signature = "Exception: Leaked trace DynamicJaxprTrace"
#
# [[pattern]]
# nesting = "pmap"
# traits = ["jax_check_tracer_leaks=True"]
# signature = '^Exception: Leaked trace'
#
# [[patch]]
# module = "jax._src.pmap"
# old = "jitted_f = (cached.jitted_f_with_shardings"
# new = '''
# _cached_shard_map.cache_clear()
# jitted_f = (cached.jitted_f_with_shardings'''
# ///
"""The leak checker reports a tracer that a pmap closes over.

pmap caches the jit that it builds, and that holds the tracer among its constants.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_check_tracer_leaks", True)
jax.config.update("jax_num_cpu_devices", 2)
scale = jax.jit(lambda factor: jax.pmap(lambda x: factor * x)(jnp.ones(2)))
np.testing.assert_allclose(scale(3.0), [3.0, 3.0])
