# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.2"
# signature = "got axis spec None but output was batched on axis"
#
# [[pattern]]
# nesting = "jacfwd > new_ref"
# signature = '^ValueError: at vmap \['
#
# [[pattern]]
# nesting = "hessian > new_ref"
# signature = '^ValueError: at vmap \['
#
# [[pattern]]
# nesting = "hessian|jacfwd > with_refs"
# signature = '^ValueError: at vmap \['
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
"""jacfwd raises if the function returns what it reads from a ref of a constant."""
import jax
import jax.numpy as jnp
import numpy as np


def constant(x):
    return jax.new_ref(jnp.ones(()))[...]

np.testing.assert_allclose(jax.jacfwd(constant)(1.0), 0)
