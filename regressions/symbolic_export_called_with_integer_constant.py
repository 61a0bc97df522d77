# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.export.export"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "ValueError: Error refining shapes"
#
# [[pattern]]
# nesting = "symbolic_shape"
# signature = '^ValueError: Error refining shapes'
#
# [[patch]]
# module = "jax._src.export._export"
# old = "return call_exported_p.bind(*args_flat, exported=bound_exported)"
# new = '''from jax._src.lax import lax
# return call_exported_p.bind(*lax.optimization_barrier(args_flat), exported=bound_exported)'''
# ///
"""Under jit, a function that was exported for a symbolic shape fails to compile if it adds an argument to itself,
and is called with a constant array of integers.

The pass that refines shapes fails. It works for floats, and for an argument of the jit.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import export

any_length = jax.ShapeDtypeStruct(export.symbolic_shape("n"), "int32")
doubled = export.export(jax.jit(lambda x: x + x))(any_length).call
counts = jnp.array([3, 0])

np.testing.assert_array_equal(jax.jit(doubled)(counts), [6, 0])
np.testing.assert_array_equal(jax.jit(lambda: doubled(counts))(), [6, 0])
