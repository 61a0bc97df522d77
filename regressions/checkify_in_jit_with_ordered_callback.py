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
# signature = "JaxRuntimeError: INTERNAL: RET_CHECK failure"
#
# [[pattern]]
# nesting = "jit > checkify"
# signature = 'RET_CHECK failure in hlo_computation: ignore_safety_check'
# ///
"""XLA fails a RET_CHECK on a jit in a jit, around checkify of a function with an ordered callback.

The inner jit has no argument but its token. XLA inlines it with a control dependency on that token, and
a later pass cannot remove a constant that has one.
"""
import jax
import jax.numpy as jnp
from jax.experimental import checkify

x, y = jnp.array(1.0), jnp.ones(2)

def f():
    jax.debug.callback(lambda _: None, x, ordered=True)
    checkify.check(jnp.sum(y) > 0, "not positive")

def has_failed():
    error, _ = checkify.checkify(f)()
    flags = [jnp.any(leaf) for leaf in jax.tree.leaves(error) if jnp.result_type(leaf).kind == "b"]
    return jnp.any(jnp.array([False, *flags]))

assert not jax.jit(lambda: jax.jit(has_failed)())()
