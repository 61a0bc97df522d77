# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/issues/26890"
# kind = "bug"
# needs = ["jax.shard_map", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TypeError: select cases must have the same shapes, got"
#
# [[pattern]]
# nesting = "checkify > pmap|shard_map"
# signature = '^TypeError: select cases must have the same shapes|^ShardingTypeError: select'
#
# [[pattern]]
# nesting = "checkify > pmap|shard_map"
# signature = 'carry input and carry output must have equal types|^TypeError: cond branches must have equal output types'
#
# [[patch]]
# module = "jax._src.checkify"
# old = "out_code = lax.select(err_of_type, error._code.get(effect_type, _INACTIVE_CODE), code)"
# new = "out_code = jnp.where(err_of_type, error._code.get(effect_type, _INACTIVE_CODE), code)"
#
# [[patch]]
# module = "jax._src.checkify"
# old = "functools.partial(lax.select, err_of_type), cur_payload, payload)"
# new = "lambda old, new: jnp.where(jnp.reshape(err_of_type, np.shape(err_of_type) + (1,) * (np.ndim(old) - np.ndim(err_of_type))), old, new), cur_payload, payload)"
#
# [[patch]]
# module = "jax._src.checkify"
# old = "err_and_out = jshmap.shard_map_p.bind(\n*new_vals_in, **new_params)"
# new = "err_and_out = list(jshmap.shard_map_p.bind(*new_vals_in, **new_params))\nif not mesh.explicit_axes:\n  err_and_out[:num_out_error_vals] = [each[0] for each in err_and_out[:num_out_error_vals]]"
# ///
"""checkify raises if one check comes before a shard_map, and another after it.

The rule for shard_map gives the error an axis over the devices, and update_error selects between that
and a scalar.
"""
import jax
import jax.numpy as jnp
from jax import P
from jax.experimental import checkify

jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices()[:2], ("x",))

def f(x):
    checkify.check(jnp.all(x > 0), "not positive")
    y = jax.shard_map(jnp.sqrt, mesh=mesh, in_specs=P("x"), out_specs=P("x"))(x)
    checkify.check(jnp.all(y < 2), "too large")
    return y

error, _ = checkify.checkify(f)(jnp.ones(2))
error.throw()
