# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "TypeError: '_DimExpr' object cannot be interpreted as an integer"
#
# [[pattern]]
# nesting = "symbolic_shape > new_ref"
# signature = "^TypeError: '_DimExpr' object cannot be interpreted as an integer \\[indexing.py"
#
# [[patch]]
# module = "jax._src.state.indexing"
# old = 'np.broadcast_shapes(idx_shape, self.int_indexer_shape)'
# new = "if all(isinstance(size, int) for size in (*idx_shape, *self.int_indexer_shape)):\n  np.broadcast_shapes(idx_shape, self.int_indexer_shape)"
#
# [[patch]]
# module = "jax._src.state.indexing"
# old = 'indexer_shape = np.broadcast_shapes(*indexer_shapes)'
# new = "from jax._src.lax import lax\nindexer_shape = lax.broadcast_shapes(*indexer_shapes)"
#
# [[patch]]
# module = "jax._src.state.indexing"
# old = 'or not all(isinstance(i, int) for i in self.int_indexer_shape)'
# new = 'or not all(map(core.is_dim, self.int_indexer_shape))'
#
# [[patch]]
# module = "jax._src.state.indexing"
# old = 'if not all(isinstance(i, int) for i in self.int_indexer_shape):'
# new = 'if not all(map(core.is_dim, self.int_indexer_shape)):'
# ///
"""A vmap over a symbolic dimension cannot be exported if it indexes a ref with an array.

NDIndexer checks its shapes with np.broadcast_shapes, and elsewhere takes a symbol for a traced size.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import export

swapped = jax.vmap(lambda row: jax.new_ref(row)[jnp.array([1, 0])])
exported = export.export(jax.jit(swapped))(jax.ShapeDtypeStruct(export.symbolic_shape("n, 2"), "float32"))
np.testing.assert_allclose(exported.call(jnp.array([[1.0, 2.0]])), [[2, 1]])
