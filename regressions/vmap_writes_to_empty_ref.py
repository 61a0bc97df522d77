# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# signature = "Exception: performing a set/swap operation with vmapped value on an unbatched array reference of type"
#
# [[pattern]]
# nesting = "grad|jvp|vjp"
# ops = ["jax.ref.empty_ref"]
# signature = '^Exception: performing a set/swap operation with vmapped value on an unbatched array reference of type'
#
# [[pattern]]
# ops = ["jax.ref.empty_ref"]
# signature = '^Exception: performing a set/swap operation with vmapped value on an unbatched array reference of type'
# ///
"""vmap does not batch a ref that the function makes with empty_ref, as it does one from new_ref, so a write
to it raises.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

x = jnp.array([-0.36, -0.12, 2.07], "float64")
y = jnp.array([1.16, -1.97, -1.44], "float64")
f = lambda x, y: jax.jit(lambda one: (lambda ref: (ref.set(one), ref[...], jax.ref.free_ref(ref))[1])( jax.ref.empty_ref(jax.typeof(one))))(x * y)
jacobian = jax.jacfwd(f, 1)
result = jacobian(x, y)

np.testing.assert_allclose(result[0, 0].item(), -0.36, rtol=0, atol=4.14e-05)
