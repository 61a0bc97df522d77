# /// transfuzz
# format = 2
# title = "Under jit, indexing jax.new_ref of a constant with a traced array: TracerArrayConversionError"
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.7.2"
#
# [[affected]]
# signature = "TracerArrayConversionError: The numpy.ndarray conversion method __array__() was called on traced"
#
# [[works]]
# old = "jnp.array([1.0, 2.0])"
# new = "jnp.arange(1.0, 3.0)"
#
# [[pattern]]
# nesting = "new_ref"
# signature = '^TracerArrayConversionError'
#
# [[pattern]]
# nesting = "new_ref"
# signature = "^AttributeError: '(TypedNdArray|numpy.ndarray)' object has no attribute 'at' \\[discharge.py"
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = 'x = x.at[arrays].add(val)'
# new = 'x = lax.asarray(x).at[arrays].add(val)'
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = "x = x[arrays]"
# new = "x = lax.asarray(x)[arrays]"
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = "new_val = new_val[arrays]"
# new = "new_val = lax.asarray(new_val)[arrays]"
#
# [[patch]]
# module = "jax._src.state.discharge"
# old = "new_x = intermediate.at[arrays].set(new_x)"
# new = "new_x = lax.asarray(intermediate).at[arrays].set(new_x)"
# ///
"""Under jit, a ref made from a constant cannot be indexed with a traced array.

A jaxpr holds the constant as a NumPy array, even one from `jnp.array`. Discharging leaves that in the place of
the ref, and `_index_array` subscripts it with a tracer.
"""
import jax
import jax.numpy as jnp
import numpy as np

look_up = jax.jit(lambda rows: jax.new_ref(jnp.array([1.0, 2.0]))[rows])
np.testing.assert_allclose(look_up(jnp.array([1, 0])), [2.0, 1.0])
