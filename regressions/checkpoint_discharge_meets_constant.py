# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# needs = ["jax.new_ref"]
# measured_on = ["cpu"]
# measured_from = "0.8.0"
#
# [[affected]]
# first = "0.8.0"
# fixed = "0.10.2"
# signature = "ValueError: too many values to unpack"
#
# [[affected]]
# first = "0.10.2"
# signature = "NotImplementedError"
#
# [[pattern]]
# nesting = "checkpoint > new_ref"
# traits = ["eager_constant_folding=True"]
# signature = '^NotImplementedError \[ad_checkpoint.py:_remat_state_discharge_rule'
#
# [[patch]]
# module = "jax._src.ad_checkpoint"
# old = "if discharged_jaxpr.consts: raise NotImplementedError"
# new = '''
# if discharged_jaxpr.consts:
#   with config.eager_constant_folding(False):
#     discharged_jaxpr = discharge.discharge_state(pe.close_jaxpr(jaxpr.replace()))'''
# ///
"""With eager_constant_folding, jit of a checkpoint that writes one row of an inner ref raises.

Discharging the write computes its index, which folding makes a constant of the discharged jaxpr, and
`_remat_state_discharge_rule` refuses constants.
"""
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("eager_constant_folding", True)


@jax.checkpoint
def with_first(x):
    ref = jax.new_ref(jnp.stack([x, 2 * x]))
    ref[jnp.array(0) % 2] = 5 * x
    return jax.freeze(ref)


np.testing.assert_allclose(jax.jit(with_first)(1.0), [5.0, 2.0])
