# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["unordered callbacks"]
#
# [[affected]]
# first = "0.11.2"
# fixed = "0.12.2"
# signature = "crash: SIGABRT"
#
# [[affected]]
# first = "0.12.2"
# signature = "JaxRuntimeError: INTERNAL: RET_CHECK failure"
#
# [[pattern]]
# nesting = "jit"
# signature = 'RET_CHECK failure in cpu_scatter_emitter: IsSimplifiedScatter'
#
# [[pattern]]
# nesting = "jit > jit"
# traits = ["io_callback"]
# signature = '^crash: SIGABRT'
#
# [[pattern]]
# nesting = "jit > jit"
# traits = ["debug_callback"]
# signature = '^crash: SIGABRT'
# ///
"""XLA fails a RET_CHECK on a jit in a jit that sets a whole array with `.at[:]`, and has an ordered
callback.

The inner jit has no argument but its token. XLA inlines it with a control dependency on that token, so
the scatter outlives the pass that was to simplify it.
"""
import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array([1.0, 2.0])

def f():
    y = x.at[:].set(x)
    jax.debug.callback(lambda _: None, y, ordered=True)
    return y

np.testing.assert_allclose(jax.jit(lambda: jax.jit(f)())(), [1, 2])
