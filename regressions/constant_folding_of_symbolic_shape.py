# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.export"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "UnexpectedDimVar: Encountered dimension variable 'n' that is not appearing in the shapes of the"
#
# [[pattern]]
# nesting = "symbolic_shape"
# traits = ["eager_constant_folding=True"]
# signature = '^UnexpectedDimVar'
#
# [[patch]]
# module = "jax._src.interpreters.partial_eval"
# old = "self.frame.is_high |= primitive.is_high(*map(typeof, tracers), **params)"
# new = '''self.frame.is_high |= primitive.is_high(*map(typeof, tracers), **params)
# if config.eager_constant_folding.value and any(map(core.is_symbolic_dim, params.get("shape", ()))):
#   with config.eager_constant_folding(False):
#     return self.process_primitive(primitive, tracers, params)'''
# ///
"""With eager_constant_folding, export for a symbolic shape raises if the function broadcasts a constant to
it.

The broadcast has no traced operand, so it is run at once, though its shape is not known.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import export

jax.config.update("eager_constant_folding", True)
ones = jax.jit(lambda x: jnp.ones(x.shape))
exported = export.export(ones)(jax.ShapeDtypeStruct(export.symbolic_shape("n"), "float32"))
np.testing.assert_allclose(exported.call(jnp.zeros(2)), [1, 1])
