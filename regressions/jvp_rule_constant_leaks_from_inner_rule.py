# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.10.1"
# fixed = "0.12.1"
# signature = "TypeError: No constant handler for type"
#
# [[affected]]
# first = "0.12.1"
# signature = "UnexpectedTracerError"
#
# [[pattern]]
# nesting = "grad|vjp|linearize > custom_jvp > cond|jit|scan|while_loop|checkpoint|shard_map > custom_jvp|custom_vjp"
# signature = '^UnexpectedTracerError|No constant handler|non-shard_map tracers'
#
# [[pattern]]
# nesting = "linear_transpose > custom_jvp|custom_vjp|odeint"
# signature = '^UnexpectedTracerError|No constant handler|non-shard_map tracers'
#
# [[pattern]]
# nesting = "custom_linear_solve > custom_jvp|custom_vjp|odeint"
# signature = '^UnexpectedTracerError|No constant handler|non-shard_map tracers'
#
# [[pattern]]
# nesting = "linear_transpose > odeint"
# traits = ["jax_check_tracer_leaks=True"]
# signature = '^Exception: Leaked trace JaxprTrace'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "def stage_value(self, val): return self.to_jaxpr_tracer(val)"
# new = '''
# def stage_value(self, val):
#   return val if isinstance(val, JaxprTracer) else self.parent_trace.stage_value(val)'''
# ///
"""grad, with no jit, of a custom_jvp whose rule makes a constant that another rule closes over, under cond.

The constant should be a plain array, but comes out as a tracer of the partial evaluation and leaks.
So does one that is made under linear_transpose, which custom_linear_solve calls too, inside two jits or around a shard_map.
The cause is that of jvp_rule_constant_is_not_concrete_under_grad.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def scaled(x):
    gain = jnp.array(3.0)
    scale = jax.custom_jvp(lambda v: gain * v)
    scale.defjvp(lambda primals, tangents: (scale(*primals), gain * tangents[0]))
    return lax.cond(True, scale, lambda v: v, x)


outer = jax.custom_jvp(scaled)
outer.defjvp(lambda primals, tangents: jax.jvp(scaled, primals, tangents))
np.testing.assert_allclose(jax.grad(outer)(jnp.array(0.5)), 3.0)
