# /// transfuzz
# format = 2
# source = "found by transfuzz"
# kind = "bug"
# measured_on = ["cpu"]
# measured_from = "0.10.2"
#
# [[affected]]
# fixed = "0.12.1"
# signature = "AssertionError"
#
# [[pattern]]
# traits = ["jax_enable_checks=True", "log_ndtr"]
# signature = '^AssertionError \[partial_eval.py:trace_to_jaxpr_dynamic'
#
# [[patch]]
# module = "jax._src.scipy.special"
# old = "ans = log_ndtr(x, series_order=series_order)"
# new = "ans = log_ndtr(x, series_order)"
# ///
"""With jax_enable_checks, jit of jvp of log_ndtr fails an assertion.

Its rule passes the nondiff argument by keyword, and the debug info then names one argument too many.
"""
import jax
import numpy as np
from jax.scipy import special

jax.config.update("jax_enable_checks", True)
slope = jax.jit(lambda x: jax.jvp(special.log_ndtr, (x,), (1.0,))[1])
np.testing.assert_allclose(slope(0.0), np.sqrt(2 / np.pi), rtol=1e-5)
