# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "NotImplementedError: bcoo_extract with unequal batch dimensions"
#
# [[pattern]]
# ops = ["jax.experimental.sparse.bcoo_extract"]
# signature = '^ValueError: vmap got inconsistent sizes for array axes to be mapped'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.experimental.sparse.bcoo_extract"]
# signature = '^NotImplementedError: transpose of bcoo_extract with assume_unique=False'
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.experimental.sparse.bcoo_extract"]
# signature = '^ValueError: vmap got inconsistent sizes for array axes to be mapped'
#
# [[pattern]]
# ops = ["jax.experimental.sparse.bcsr_extract"]
# signature = '^NotImplementedError: bcoo_extract with unequal batch dimensions'
#
# [[pattern]]
# nesting = "vmap"
# ops = ["jax.experimental.sparse.bcoo_extract"]
# signature = '^TypeError: broadcast_in_dim broadcast_dimensions must have length'
# ///
"""bcoo_extract raises under vmap and grad unless its indices are declared unique, and bcsr_extract under
vmap along a later axis.
"""
import jax
import jax.experimental.sparse
import jax.numpy as jnp
import numpy as np

x = jnp.array([[[2.27, -0.63], [-2.21, 0.78], [-1.87, -0.53]], [[1.64, 1.86], [1.14, 1.2], [0.22, -2.23]]], "bfloat16")
f = lambda x: jax.experimental.sparse.bcsr_extract(*(lambda own: (own.indices, own.indptr))(jax.experimental.sparse.BCSR.fromdense(x * np.tri(2, 3, dtype=bool), nse=3)), x)
batched = jax.vmap(f, (2,))
result = batched(x)

np.testing.assert_allclose(result[0, 0].item(), 2.265625, rtol=0, atol=0.813)
