# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.11.2"
# signature = "JaxRuntimeError: NOT_FOUND: No registered implementation for untyped custom call to"
#
# [[pattern]]
# nesting = "custom_linear_solve > custom_root > shard_map"
# signature = '^JaxRuntimeError: NOT_FOUND'
#
# [[patch]]
# module = "jax._src.dispatch"
# old = "elif eqn.primitive is device_put_p:"
# new = '''
# elif eqn.primitive.name == "custom_linear_solve":
#   from jax._src.interpreters.partial_eval import lower_jaxpr2
#   out.extend(get_intermediate_shardings(lower_jaxpr2(eqn.params["jaxprs"].solve)))
# elif eqn.primitive is device_put_p:'''
# ///
"""jit of a custom_linear_solve that holds a custom_root with a shard_map or pmap in it fails to compile.

custom_root is a high-level primitive, and custom_linear_solve does not lower those that it holds until the
module is written. The devices are chosen before that, so the shard_map is missed and the module is built for
one. Either solver alone works.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_num_cpu_devices", 2)


def residual(root):
    return root - jax.pmap(jnp.square)(jnp.ones(2)).sum()


def matvec(v):
    return v * lax.custom_root(residual, 0.0, lambda f, guess: guess - f(guess), lambda _, rhs: rhs)


solve = jax.jit(lambda b: lax.custom_linear_solve(matvec, b, lambda f, rhs: rhs / f(jnp.ones_like(rhs))))
np.testing.assert_allclose(solve(1.0), 0.5)
