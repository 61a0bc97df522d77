# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.custom_batching.custom_vmap"]
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# fixed = "0.4.31"
# signature = "ValueError: vmap has mapped output but out_axes is None"
#
# [[affected]]
# first = "0.4.31"
# fixed = "0.12.2"
# signature = "got axis spec None but output was batched on axis"
#
# [[affected]]
# first = "0.12.2"
# signature = "AssertionError: the Jacobian has the wrong shape"
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# signature = 'shape|broadcast|add_abstract|verifier errors|INVALID_ARGUMENT|_check_carry_type|Einstein sum subscript|^wrong value$'
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# traits = ["jax_enable_checks=True"]
# signature = '^AssertionError \[core.py:write'
#
# [[pattern]]
# nesting = "hessian|jacfwd > custom_vmap"
# signature = '^ValueError: at vmap \['
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "flat_out_extra_batched_ts = [d is not None for d in flat_out_axes_t]"
# new = '''flat_out_extra_batched_ts = [d is not None for d in flat_out_axes_t]
# from jax.numpy import einsum
# mutual = tree_util.tree_leaves(getattr(out_mutually_batched, "val", out_mutually_batched))
# once = lambda x, by_rule, by_vmap: einsum("ii...->i...", x) if by_rule and by_vmap else x
# flat_out_ps = map(once, flat_out_ps, mutual, flat_out_extra_batched_ps)
# flat_out_ts = map(once, flat_out_ts, mutual, flat_out_extra_batched_ts)'''
#
# [[patch]]
# module = "jax._src.api"
# old = "y, jac = vmap(pushfwd, out_axes=(None, -1))(_std_basis(dyn_args))"
# new = '''y, jac = vmap(pushfwd, out_axes=(0, -1))(_std_basis(dyn_args))
# y = tree_map(lambda x: x[0], y)'''
#
# [[patch]]
# module = "jax._src.api"
# old = "y, jac, aux = vmap(pushfwd, out_axes=(None, -1, None))(_std_basis(dyn_args))"
# new = '''y, jac, aux = vmap(pushfwd, out_axes=(0, -1, 0))(_std_basis(dyn_args))
# y, aux = tree_map(lambda x: x[0], (y, aux))'''
# ///
"""jacfwd of a custom_vmap whose rule always batches its output gives a Jacobian with an axis too many.

Where only the tangent is batched, `custom_vmap_jvp` calls the rule with nothing batched and maps the call
itself. If the rule batches too, it reports the two axes as one. A sum over the result then has a wrong value.
vmap of jvp gets the extra axis too, if only some arguments are batched along with their tangents.
"""
import jax
import jax.custom_batching
import jax.numpy as jnp
import numpy as np


@jax.custom_batching.custom_vmap
def sine(x):
    return jnp.sin(x)


@sine.def_vmap
def rule(size, batched, x):
    return jax.vmap(jnp.sin, 0 if batched[0] else None, axis_size=size)(x), True


jacobian = jax.jacfwd(sine)(jnp.zeros(2))
assert jacobian.shape == (2, 2), "the Jacobian has the wrong shape"
np.testing.assert_allclose(jacobian, np.eye(2))
