"""Where a construct's values may travel in the boxes of `boxes.py`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.syntax import RefParam
from transfuzz.program.traces import Kind, Nest, Refused
from transfuzz.program.types import require

if TYPE_CHECKING:
    from transfuzz.program.typecheck import Checker


def may_be_boxed(kind: type[Construct], nest: Nest) -> bool:
    """JAX would have to move a box's batch axis, which a hijax type has no method for."""
    is_mapped = bool(nest.of_kind(Kind.BATCHING) or nest.may_be_mapped)
    return kind.may_be_boxed and not nest.mesh and (kind.keyword in ("jit", "vmap", "grad") or not is_mapped)


def accept_boxes(node: Construct, known: Checker, nest: Nest) -> None:
    require(not any(walk.find(RefParam, node, into_blocks=False)), "a ref is not boxed")
    if not may_be_boxed(type(node), nest):
        raise Refused("a hijax type has too few methods for this")
