"""JAX's own word on whether an op is valid on a mesh, or with the dtypes and options of a trial.

If such a program raises, it is run again with each op first traced by itself, on the same types and
under no transformation. If JAX refuses that plain call, the program was no valid one.
"""

from collections.abc import Callable
from typing import Any

from transfuzz.program.refusals import Refusal

AT_THE_GATE = Refusal("JAX refuses the plain call", files=(), versions="")


def gate(call: Callable[[], Any]) -> Any:
    import jax

    try:
        jax.make_jaxpr(lambda: call())()
    except Exception as error:
        raise ValueError("JAX refuses the plain call") from error
    return call()
