# /// transfuzz
# format = 1
# source = "https://github.com/jax-ml/jax/issues/25724"
# kind = "bug"
# measured_from = "0.3.17"
# measured_on = ["cpu"]
#
# [[affected]]
# first = "0.4.34"
# fixed = "0.5.0"
# signature = "ValueError: Pure callbacks do not support JVP"
#
# [[pattern]]
# nesting = "grad|jvp|vjp > vmap > custom_jvp"
# traits = ["integer output"]
# signature = 'Pure callbacks do not support JVP'
# ///
"""jvp of vmap of a custom_jvp with an integer output: under vmap the integer keeps a float0 tangent, so
a later operation with no derivative (a pure_callback) is differentiated and fails.
https://github.com/jax-ml/jax/issues/25724
"""
import jax
import jax.numpy as jnp
import numpy as np

# Rules had to give integer outputs integer tangents until 0.4.34, float0 ones since.
INT_TANGENT = jax.dtypes.float0 if jax.__version_info__ >= (0, 4, 34) else np.int32


@jax.custom_jvp
def split(v):
    return v, v.astype(jnp.int32)


split.defjvp(lambda p, t: (split(*p), (3 * t[0], np.zeros((), INT_TANGENT))))


def run(vs):
    same, whole = jax.vmap(split)(vs)
    return same * jax.pure_callback(np.asarray, jax.ShapeDtypeStruct((2,), jnp.int32), whole)


np.testing.assert_allclose(jax.jvp(run, (jnp.array([1.5, 2.5]),), (jnp.ones(2),))[1], [3, 6])
