# /// transfuzz
# format = 2
# source = "https://github.com/jax-ml/jax/pull/40875"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "select cases must have the same shardings"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# signature = '\[lax.py:_select_sharding_rule'
#
# [[patch]]
# module = "jax._src.lax.lax"
# old = "else: return broadcast(fill_value, shape)"
# new = '''else:
#   is_explicit = isinstance(sharding, NamedSharding) and sharding.mesh.explicit_axes
#   return broadcast(fill_value, shape, out_sharding=sharding if is_explicit else None)'''
# ///
"""Outside a jit, linearize of bessel_i1e raises if its operand is explicitly sharded.

The rule selects between that operand and what full_like gives, which has lost the sharding as in the
rule of lax.max.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))
x = jax.device_put(jnp.zeros(2), P("x"))
np.testing.assert_allclose(jax.linearize(jax.lax.bessel_i1e, x)[1](x + 1), [0.5, 0.5])
