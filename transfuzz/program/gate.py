"""JAX's own word on whether an op is valid on a mesh.

If such a program raises, it is run again with each op first traced by itself, on the same types and
under no transformation. If JAX refuses that plain call, the program was no valid one.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

AT_THE_GATE = "refused at the gate"
# As JAX refuses types on a mesh. Any other error of a plain call, such as a failed assertion, is a fault.
OF_A_MESH = re.compile(
    r"(?is)ShardingTypeError|DuplicateSpecError|(Type|Value|NotImplemented)Error: "
    r".*(shard|mesh|reduced|vary|manual|partition|device|axis.name|\bvma\b|\[[\d,]*\d@)"
)


def gate(call: Callable[[], Any]) -> Any:
    import jax

    try:
        jax.make_jaxpr(lambda: call())()
    except Exception as error:
        raise ValueError("JAX refuses the plain call") from error
    return call()


def is_refused_at_the_gate(chain: Sequence[Sequence[str]]) -> bool:
    """`chain` has each error with its frame, the latest first."""
    errors = [error for error, _ in chain]
    causes = (
        errors[errors.index(mark) + 1 :]
        if (mark := "ValueError: JAX refuses the plain call") in errors
        else []
    )
    return any(map(OF_A_MESH.match, causes))
