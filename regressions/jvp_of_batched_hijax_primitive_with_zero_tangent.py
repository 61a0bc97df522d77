# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.experimental.hijax"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.11.0"
# signature = "jvp called with different primal and tangent shapes"
#
# [[pattern]]
# nesting = "jvp > vmap > hi_primitive"
# signature = '^ValueError: jvp called with different primal and tangent shapes'
#
# [[patch]]
# module = "jax._src.hijax"
# old = "# TODO probably gonna get non-pytree-prefix errors because of sym zeros... return api.vmap(self.prim.jvp,"
# new = '''tangents = tree_map(ad_util.instantiate, tangents, is_leaf=lambda x: isinstance(x, ad_util.Zero))
# return api.vmap(self.prim.jvp,'''
# ///
"""Under vmap, the jvp rule of a hijax primitive gets a symbolic zero with the shape of the whole batch."""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import hijax

Base = getattr(hijax, "HiPrim", None) or hijax.VJPHiPrimitive


class Add(Base):
    def __init__(self, x):
        self.in_avals, self.out_aval, self.params = (jax.typeof(x),) * 2, jax.typeof(x), {}
        super().__init__()

    def expand(self, x, y):
        return x + y

    def jvp(self, primals, tangents):
        return jax.jvp(jnp.add, primals, tuple(map(hijax.instantiate_zeros, tangents)))

    def batch_dim_rule(self, axis, dims):
        return 0

    if not hasattr(Base, "batch_dim_rule"):  # from 0.12.0
        def batch(self, axis, args, dims):
            return jnp.add(*args), 0

def shifted(by):
    return jax.vmap(lambda x: Add(x)(x, by))(jnp.ones(2))

np.testing.assert_allclose(jax.jvp(shifted, (jnp.float32(0),), (jnp.float32(1),))[1], [1, 1])
