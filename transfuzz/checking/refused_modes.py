"""The errors with which JAX refuses, by design, to transform a function whose insides we do not know.

`check` and the programs that call such a function share them.
"""

from __future__ import annotations

import re

WHILE_LOOP = "JAX has no reverse mode for a while_loop."
_REASONS = {
    r"forward-mode autodiff \(jvp\) to a custom_vjp|for 'custom_lin' not implemented": (
        "JAX has no forward mode for a custom_vjp."
    ),
    "differentiation does not work for lax.while_loop": WHILE_LOOP,
    "callbacks do not support JVP|cannot be differentiated": "JAX does not differentiate a callback.",
    "Linearization failed to produce known values": "JAX has no reverse mode for a custom_vmap, or the like.",
    "Cannot `vmap` ordered|Effects not supported in|effect not supported in": (
        "JAX does not allow the function's side effects there."
    ),
    "primal output that is shared across the batch": (
        "JAX does not differentiate a custom_vjp with an output that the examples of a vmap share."
    ),
}


def reason_for(message: str) -> str | None:
    return next((reason for pattern, reason in _REASONS.items() if re.search(pattern, message)), None)
