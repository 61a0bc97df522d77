# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: foreach() argument"
#
# [[pattern]]
# nesting = "checkify > pmap|shard_map"
# signature = '^ValueError \[core.py:eval_jaxpr'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "new_params = dict( jaxpr=checked_jaxpr, in_specs=new_in_specs,"
# new = '''new_vals_in = [*checked_jaxpr.consts, *new_vals_in]
# new_in_specs = (*[P()] * len(checked_jaxpr.consts), *new_in_specs)
# new_params = dict(
#     jaxpr=pe.convert_constvars_jaxpr(checked_jaxpr),
#     in_specs=new_in_specs,'''
# ///
"""checkify with index_checks raises for a shard_map in which an array is indexed.

The check brings constants of its own, and the rule for shard_map binds the checked jaxpr without them.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.experimental import checkify

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices()[:2], ("x",))

f = jax.shard_map(lambda block: block.at[:2].set(1.0), mesh=mesh, in_specs=P("x"), out_specs=P("x"))
error, _ = checkify.checkify(f, checkify.index_checks)(jnp.zeros(6))
error.throw()
