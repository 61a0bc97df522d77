# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.set_mesh", "jax.P"]
# measured_on = ["cpu"]
# measured_from = "0.10.2"
# rewrites = ["nothing sharded"]
#
# [[affected]]
# signature = "ShardingTypeError: Please specify the output sharding via `out_sharding` parameter of"
#
# [[pattern]]
# nesting = "vmap"
# traits = ["convolution"]
# signature = '\[convolution.py:_conv_general_dilated_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["call on a mesh"]
# signature = '\[convolution.py:_conv_general_dilated_sharding_rule'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["convolution", "vmap over a sharded axis"]
# signature = '\[lax.py:raise_reshape_error'
#
# [[pattern]]
# nesting = "vmap"
# traits = ["vmap over a sharded axis"]
# signature = '\[convolution.py:_conv_general_dilated_sharding_rule'
# ///
"""vmap over an explicitly sharded axis of a convolution's kernel raises.

The batching rule folds that axis into the features, and does not say how the result is sharded.
"""
import jax
import jax.numpy as jnp
import numpy as np
from jax import P, lax
from jax.sharding import AxisType

jax.config.update("jax_num_cpu_devices", 2)
jax.set_mesh(jax.make_mesh((2,), ("x",), axis_types=(AxisType.Explicit,)))

signal, kernels = jnp.ones((1, 1, 3)), jax.device_put(jnp.ones((2, 1, 1, 2)), P("x"))
responses = jax.vmap(lambda kernel: lax.conv(signal, kernel, (1,), "VALID"))(kernels)
np.testing.assert_allclose(responses, np.full((2, 1, 1, 2), 2))
