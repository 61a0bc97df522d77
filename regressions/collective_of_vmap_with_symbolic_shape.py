# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.export.export"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "InconclusiveDimensionOperation: Symbolic dimension 'n' used in a context that requires a constant"
#
# [[pattern]]
# nesting = "symbolic_shape > vmap"
# signature = '^InconclusiveDimensionOperation.*\[shape_poly.py:__int__'
#
# [[patch]]
# module = "jax._src.lax.parallel"
# old = "shape=np.delete(np.array(aval.shape, dtype=np.int64), positional_axes))"
# new = "shape=[size for axis, size in enumerate(aval.shape) if axis not in positional_axes])"
# ///
"""pmin or pmax over the axis of a vmap cannot be exported for a symbolic shape.

Their lowering makes a NumPy array of integers of the shape.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax

least = jax.jit(jax.vmap(lambda row: lax.pmin(row, "batch"), axis_name="batch"))
exported = export.export(least)(jax.ShapeDtypeStruct(export.symbolic_shape("2, n"), "float32"))

np.testing.assert_allclose(exported.call(jnp.array([[1.0], [2.0]])), [[1], [1]])
