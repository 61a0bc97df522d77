# /// transfuzz
# format = 2
# title = "grad of scan over cond with a custom_vjp that returns None: ValueError: too many values to unpack in _cond_transpose_fancy"
# source = "found by transfuzz"
# culprit = "24686f9b37201a6e8d898f681d61867b45261e98"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.7.0"
#
# [[affected]]
# first = "0.8.1"
# signature = "ValueError: too many values to unpack"
#
# [[works]]
# old = "jnp.array(0.5)"
# new = "jnp.float32(0.5)"
#
# [[pattern]]
# nesting = "grad|vjp > cond"
# signature = '^ValueError: too many values to unpack \[conditionals.py:_cond_transpose_fancy'
#
# [[patch]]
# module = "jax._src.lax.control_flow.conditionals"
# old = "out_tree, = set(out_trees)"
# new = 'out_tree, = {str(tree).replace("~", "").replace(", weak_type=True", ""): tree for tree in out_trees}.values()'
# ///
"""grad of a scan over a cond raises if the carry starts weakly typed, one branch passes it to a custom_vjp whose
backward rule gives None for it, and the other branch does not use it.

`_cond_transpose_fancy` wants one pytree structure from all branches. The type of a symbolic zero is part of
that structure, and it is weak in one branch and not in the other.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

blocked = jax.custom_vjp(lambda a, b: jnp.array(1.0))
blocked.defvjp(lambda a, b: (blocked(a, b), None), lambda saved, ct: (None, None))


def loss(x):
    def step(carry, _):
        return jnp.sum(lax.cond(True, lambda: jnp.array(2.0), lambda: blocked(x, carry))), None

    return lax.scan(step, jnp.array(0.5), None, length=2)[0]


np.testing.assert_allclose(jax.grad(loss)(jnp.array(1.0)), 0.0)
