# /// transfuzz
# format = 2
# source = "https://github.com/openxla/xla/issues/48719"
# kind = "bug"
# measured_from = "0.2.8"
# measured_on = ["cpu"]
# unmeasured = [">0.3.1,<0.3.15"]
#
# [[affected]]
# first = "0.3.15"
# fixed = "0.12.1"
# signature = "crash: SIGABRT"
#
# [[pattern]]
# traits = ["window_max"]
# signature = '^crash: SIGABRT|RET_CHECK'
#
# [[pattern]]
# traits = ["window_sum"]
# signature = '^crash: SIGABRT|RET_CHECK'
#
# [[patch]]
# module = "jax._src.lax.windowed_reductions"
# old = 'monoid_reducer = _get_monoid_window_reducer(computation, flat_init_values)'
# new = '''
# if any(each < 0 for pair in padding for each in pair):
#   config = [(low, high, gap - 1) for (low, high), gap in zip(padding, base_dilation)]
#   flat_operands = [
#       lax.optimization_barrier(lax.pad(x, lax.convert_element_type(init, x.dtype), config))
#       for x, init in zip(flat_operands, flat_init_values)]
#   operand = operand_tree.unflatten(flat_operands)
#   padding, base_dilation = ((0, 0),) * len(padding), (1,) * len(padding)
# monoid_reducer = _get_monoid_window_reducer(computation, flat_init_values)'''
# ///
"""Compiling a reduce_window with a unit window and only negative padding fails an
internal XLA shape check.

https://github.com/openxla/xla/issues/48719
"""
import jax
import numpy as np

v = np.arange(15, dtype=np.float32).reshape(5, 3)
crop = jax.jit(lambda a: jax.lax.reduce_window(a, 0.0, jax.lax.add, (1, 1), (1, 1), [(-2, 0), (0, 0)]))
np.testing.assert_array_equal(crop(v), v[2:])
