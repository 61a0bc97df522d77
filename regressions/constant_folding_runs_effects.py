# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "new_ref"
# traits = ["eager_constant_folding=True"]
# signature = '.'
#
# [[pattern]]
# traits = ["axis_index", "eager_constant_folding=True"]
# signature = '^NameError: unbound axis name|^NotImplementedError: Evaluation rule|Unexpected call to'
#
# [[pattern]]
# traits = ["eager_constant_folding=True", "ppermute"]
# signature = '^NameError: unbound axis name|^NotImplementedError: Evaluation rule|Unexpected call to'
#
# [[pattern]]
# traits = ["all_gather", "eager_constant_folding=True"]
# signature = '^NameError: unbound axis name|^NotImplementedError: Evaluation rule|Unexpected call to'
#
# [[pattern]]
# traits = ["eager_constant_folding=True", "psum"]
# signature = '^NameError: unbound axis name|^NotImplementedError: Evaluation rule|Unexpected call to'
#
# [[pattern]]
# traits = ["eager_constant_folding=True", "pmean"]
# signature = '^NameError: unbound axis name|^NotImplementedError: Evaluation rule|Unexpected call to'
#
# [[pattern]]
# nesting = "shard_map"
# traits = ["eager_constant_folding=True"]
# signature = '.'
#
# [[pattern]]
# nesting = "custom_jvp|custom_vjp"
# traits = ["eager_constant_folding=True"]
# signature = '^UnexpectedTracerError'
#
# [[pattern]]
# nesting = "checkify"
# traits = ["eager_constant_folding=True"]
# signature = '^JaxRuntimeError: it does not hold'
#
# [[pattern]]
# traits = ["eager_constant_folding=True", "reshard"]
# signature = '^NameError: unbound axis name|^AssertionError \[core.py:__new__'
#
# [[pattern]]
# traits = ["device_put", "eager_constant_folding=True"]
# signature = '^NameError: unbound axis name|^AssertionError \[core.py:__new__'
#
# [[pattern]]
# nesting = "with_refs"
# traits = ["eager_constant_folding=True"]
# signature = '.'
#
# [[pattern]]
# nesting = "ensure_compile_time_eval > new_ref"
# signature = '^wrong value'
#
# [[pattern]]
# nesting = "checkify"
# traits = ["eager_constant_folding=True"]
# signature = '^ValueError: Cannot abstractly evaluate a checkify.check'
#
# [[pattern]]
# nesting = "ensure_compile_time_eval > checkify"
# signature = '^JaxRuntimeError: it does not hold|^ValueError: Cannot abstractly evaluate a checkify.check'
#
# [[pattern]]
# nesting = "ensure_compile_time_eval"
# traits = ["reshard"]
# signature = '^AssertionError \[core.py:__new__'
#
# [[pattern]]
# nesting = "ensure_compile_time_eval"
# traits = ["device_put"]
# signature = '^AssertionError \[core.py:__new__'
#
# [[pattern]]
# traits = ["debug_callback", "eager_constant_folding=True"]
# signature = '^wrong (number|order) of calls'
#
# [[pattern]]
# traits = ["eager_constant_folding=True", "io_callback"]
# signature = '^wrong (number|order) of calls'
#
# [[pattern]]
# nesting = "ensure_compile_time_eval"
# signature = '^NameError: unbound axis name|^NotImplementedError: Evaluation rule|Unexpected call to|^UnexpectedTracerError|^wrong (number|order) of calls'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "self.frame.is_high |= primitive.is_high(*map(typeof, tracers), **params)"
# new = '''self.frame.is_high |= primitive.is_high(*map(typeof, tracers), **params)
# if config.eager_constant_folding.value and not any(isinstance(x, Tracer) for x in tracers):
#   _, effs = primitive.abstract_eval(*map(typeof, tracers), **params)
#   if effs or primitive.ref_primitive or core.get_axis_env().axis_sizes:
#     with config.eager_constant_folding(False):
#       return self.process_primitive(primitive, tracers, params)'''
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "if config.eager_constant_folding.value and not any(isinstance(x, Tracer) for x in tracers): avals = tuple(core.typeof(x) for x in tracers) return prim.bind_with_trace( core.eval_trace, tracers,"
# new = '''if False:
#   return prim.bind_with_trace(core.eval_trace, tracers,'''
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "if config.eager_constant_folding.value and not any(isinstance(x, Tracer) for x in tracers): avals = tuple(core.typeof(x) for x in tracers) return prim.bind_with_trace( core.eval_trace, tuple(tracers),"
# new = '''if False:
#   return prim.bind_with_trace(core.eval_trace, tuple(tracers),'''
# ///
"""With eager_constant_folding, a write to a ref happens in a branch that is not taken.

Any primitive with no traced operand is run while tracing, even if it has effects. The same makes one ref of
those that a loop or a vmap should make anew, and runs collectives where their axis is not bound,
and custom functions that close over a tracer.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("eager_constant_folding", True)
ref, one = jax.new_ref(jnp.zeros(())), jnp.ones(())


def write():
    ref[...] = one


lax.cond(jnp.array(False), write, lambda: None)
np.testing.assert_allclose(ref[...], 0.0)
