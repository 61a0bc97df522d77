# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.1"
# signature = "AssertionError"
#
# [[affected]]
# first = "0.12.1"
# signature = "AssertionError: Unexpected XLA sharding override"
#
# [[pattern]]
# nesting = "shard_map > ensure_compile_time_eval"
# signature = '^AssertionError: Unexpected XLA sharding override'
#
# [[pattern]]
# nesting = "ensure_compile_time_eval > shard_map"
# signature = '^AssertionError: Unexpected XLA sharding override'
#
# [[patch]]
# module = "jax._src.core"
# old = "with config.eager_constant_folding(True):"
# new = "if True:"
# ///
"""In a shard_map under jit, ensure_compile_time_eval of a reduction fails an assertion on its shardings.

The op runs at once, on an array of the whole mesh, while the axes of that mesh are manual.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Auto,)))
table = jnp.zeros((2, 2))

@jax.shard_map(in_specs=(), out_specs=P(), check_vma=False)
def normaliser():
    with jax.ensure_compile_time_eval():
        return jax.nn.logsumexp(table, 0)

np.testing.assert_allclose(jax.jit(normaliser)(), np.log([2, 2]), rtol=1e-6)
