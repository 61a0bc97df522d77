# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# first = "0.10.2"
# signature = "ValueError: Pure callbacks do not support JVP"
#
# [[pattern]]
# nesting = "checkpoint"
# traits = ["jax_remat3=True", "pure_callback"]
# signature = '^ValueError: Pure callbacks do not support JVP'
#
# [[patch]]
# module = "jax._src.ad_checkpoint"
# old = "tangents = tuple(map(ad_util.instantiate, tangents))"
# new = '''
# from jax.lax import stop_gradient
# fixed, plain = [type(t) is ad_util.Zero for t in tangents], traced
# traced = lambda *xs: plain(*[stop_gradient(x) if is_fixed else x for x, is_fixed in zip(xs, fixed)])
# tangents = tuple(map(ad_util.instantiate, tangents))'''
# ///
"""With jax_remat3, jvp of a checkpoint raises at a pure_callback of a constant.

Its JVP rule makes every zero tangent an array, so all the arguments count as perturbed.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_remat3", True)


@jax.checkpoint
def scaled(x, constant):
    return x * jax.pure_callback(np.negative, jax.ShapeDtypeStruct((), jnp.float32), constant)


np.testing.assert_allclose(jax.jvp(lambda x: scaled(x, jnp.float32(3)), (1.0,), (1.0,))[1], -3.0)
