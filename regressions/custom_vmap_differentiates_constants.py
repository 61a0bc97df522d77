# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.4.26"
#
# [[affected]]
# signature = "AssertionError: Not equal to tolerance"
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# traits = ["pure_callback"]
# signature = '^ValueError: Pure callbacks do not support JVP'
#
# [[pattern]]
# nesting = "jvp > custom_vmap > custom_vjp|odeint"
# signature = '^CustomVJPException|apply forward-mode autodiff'
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# signature = '^not a JAX array'
#
# [[pattern]]
# nesting = "jvp > custom_vmap"
# signature = "^NotImplementedError: Differentiation rule for 'pm(in|ax)'"
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "tangents = map(ad.instantiate_zeros, tangents)"
# new = '''from jax import lax, numpy as jnp
# fixed, plain = [type(t) is ad.Zero for t in tangents], core.jaxpr_as_fun(call)
# hold = lambda xs: [lax.stop_gradient(x) if is_fixed else x for x, is_fixed in zip(xs, fixed)]
# call = api.make_jaxpr(lambda *xs: plain(*hold(xs)))(*call.in_avals)
# tangents = map(ad.instantiate_zeros, tangents)'''
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "out, out_batched = call_rule(rule, axis_size, mutually_batched, primals)"
# new = '''primals = tree_unflatten(tree_structure(primals), hold(tree_util.tree_leaves(primals)))
# out, out_batched = call_rule(rule, axis_size, mutually_batched, primals)'''
#
# [[patch]]
# module = "jax._src.custom_batching"
# old = "util.split_list(outs, [len(outs) // 2])"
# new = "util.split_list(map(jnp.asarray, outs), [len(outs) // 2])"
# ///
"""jvp of a custom_vmap differentiates the arguments that are held fixed, and gives NaN where they have no slope.

`custom_vmap_jvp` makes zeros of all missing tangents, those of closed-over arrays too, and differentiates the
function in every input. So a pure_callback or a custom_vjp of a constant raises. Without custom_vmap all of
these work. It makes zeros of constant outputs too, which outside jit stay NumPy arrays.
"""
import jax
import jax.custom_batching
import jax.numpy as jnp
import numpy as np


@jax.custom_batching.sequential_vmap
def shifted(x, variance):
    return x + jnp.sqrt(variance)


_, slope = jax.jvp(lambda x: shifted(x, 0.0), (2.0,), (1.0,))
np.testing.assert_allclose(slope, 1.0)
