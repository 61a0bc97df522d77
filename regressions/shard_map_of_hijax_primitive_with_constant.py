# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.0"
# signature = "AssertionError"
#
# [[pattern]]
# nesting = "shard_map"
# signature = '^AssertionError \[shard_map.py:_shard_map_dce'
#
# [[patch]]
# module = "jax._src.shard_map"
# old = "dict(params, jaxpr=lo_jaxpr, in_specs=in_specs,"
# new = "dict(params, jaxpr=lo_jaxpr, in_specs=(P(),) * len(consts) + in_specs,"
# ///
"""jit of a shard_map fails an assertion if a hijax primitive in it expands to an array constant.

The constant becomes an operand, and gets no spec.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import hijax

constant = jnp.arange(2.0)


class Constant(getattr(hijax, "HiPrim", None) or hijax.VJPHiPrimitive):
    def __init__(self):
        self.in_avals, self.out_aval, self.params = (), jax.typeof(constant), {}
        super().__init__()

    def expand(self):
        return constant

mesh = jax.sharding.Mesh(jax.devices()[:1], ["x"])
mapped = jax.shard_map(Constant(), mesh=mesh, in_specs=(), out_specs=jax.P(), check_vma=False)
np.testing.assert_allclose(jax.jit(mapped)(), [0, 1])
