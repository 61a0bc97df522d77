"""Traversals that work on any node, so that a new construct needs none of its own."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import cache
from typing import Any, TypeVar

from transfuzz.program.names import Arg, Def, Param, Result, Use
from transfuzz.program.syntax import Block, Remembering, Statement

T = TypeVar("T")


def field_names(node: object) -> tuple[str, ...]:
    """Empty unless `node` is a dataclass."""
    cls: type = type(node)
    return _field_names(cls)


@cache
def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(cls)) if is_dataclass(cls) else ()


def marks(node: object, name: str) -> dict[str, Any]:
    """For each field of `node` that `option` or `choice` has marked so, that mark."""
    cls: type = type(node)
    return _marks(cls, name)


@cache
def _marks(cls: type, name: str) -> dict[str, Any]:
    return {f.name: f.metadata[name] for f in fields(cls) if name in f.metadata} if is_dataclass(cls) else {}


def find(kind: type[T], node: object, *, into_blocks: bool = True) -> Iterator[T]:
    """Every `kind` below `node`, outermost first."""
    return (part for part in _below(node, into_blocks) if isinstance(part, kind))


def _below(node: object, into_blocks: bool) -> list[object]:
    """Its nodes and enums. Walking is most of what checking and rendering do, so a node remembers."""
    memo = node.memo if isinstance(node, Remembering) else {}
    if into_blocks not in memo:
        found: list[object] = []
        for child in node if isinstance(node, tuple) else [getattr(node, name) for name in field_names(node)]:
            is_node = bool(field_names(child))
            if is_node or isinstance(child, Enum):
                found.append(child)
            if isinstance(child, tuple) or (is_node and (into_blocks or not isinstance(child, Block))):
                found += _below(child, into_blocks)
        memo[into_blocks] = found
    return memo[into_blocks]


def rewrite(node: T, change: Callable[[Any], Any]) -> T:
    """`node` with `change` applied to everything in it, innermost first. What does not change is shared."""
    rebuilt: Any = node
    names = field_names(node)
    old = node if isinstance(node, tuple) else [getattr(node, name) for name in names]
    new = [rewrite(child, change) for child in old]
    if any(map(operator.is_not, old, new)):
        rebuilt = node.__class__(**dict(zip(names, new, strict=True))) if names else tuple(new)
    changed: T = change(rebuilt)
    return changed


def substitute(node: T, ids: Mapping[int, int]) -> T:
    """`node` with its uses of some values turned to others."""
    return rewrite(node, lambda n: replace(n, id=ids[n.id]) if isinstance(n, Use) and n.id in ids else n)


def blocks(node: Statement) -> list[Block]:
    return list(find(Block, node, into_blocks=False))


def arguments(node: Statement) -> list[Arg]:
    return list(find(Arg, node, into_blocks=False))


def params(node: Statement) -> list[int]:
    return [param.id for param in find(Param, node, into_blocks=False)]


def results(node: Statement) -> list[Result]:
    return list(find(Result, node, into_blocks=False))


def defined(node: Statement) -> list[int]:
    """What the statement binds for the rest of its block."""
    return [d.id for d in find(Def, node, into_blocks=False) if not isinstance(d, Param)]


def operands(node: Statement) -> list[int]:
    """What the statement reads where it stands."""
    return [use.id for use in find(Use, node, into_blocks=False) if not isinstance(use, Result)]


def captured(node: Statement) -> set[int]:
    """What the statement's functions close over."""
    read = {result.id for result in results(node)}
    read.update(use.id for block in blocks(node) for use in find(Use, block))
    return read - {d.id for d in find(Def, node)}


def sources(block: Block, result: Use) -> set[int]:
    """The values that `result` may depend on, through the statements of `block`, and itself."""
    found = {result.id}
    for node in reversed(block.statements):
        if not found.isdisjoint(defined(node)):
            found.update(operands(node), captured(node))
    return found
