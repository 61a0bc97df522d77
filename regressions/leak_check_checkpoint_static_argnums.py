# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.1"
# signature = "Exception: Leaked trace"
#
# [[affected]]
# first = "0.11.1"
# signature = "Exception: Leaked trace LinearizeTrace"
#
# [[pattern]]
# nesting = "checkpoint"
# traits = ["jax_check_tracer_leaks=True"]
# signature = '^Exception: Leaked trace'
#
# [[patch]]
# module = "jax._src.ad_checkpoint"
# old = "new_fun = _dyn_args_fun(fun, static_argnums_, tuple(static_args), nargs)"
# new = '''def new_fun(*dynamic, **kwargs):
#   static, dynamic = iter(static_args), iter(dynamic)
#   return fun(*[next(static).val if i in static_argnums_ else next(dynamic) for i in range(nargs)], **kwargs)'''
# ///
"""The leak checker reports a tracer that a checkpoint with static_argnums closes over.

The function with its static arguments filled in is cached, and so is its trace, with that tracer.
"""
import jax
import numpy as np

jax.config.update("jax_check_tracer_leaks", True)
tripled = lambda x: jax.checkpoint(lambda factor: factor * x, static_argnums=(0,))(3.0)
np.testing.assert_allclose(jax.grad(tripled)(1.0), 3.0)
np.testing.assert_allclose(jax.vmap(tripled)(np.ones(2)), [3.0, 3.0])
