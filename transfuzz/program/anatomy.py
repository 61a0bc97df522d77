"""What a program is made of, in the terms by which findings are told apart and matched."""

import hashlib
from collections.abc import Container, Iterator, Sequence
from itertools import combinations
from typing import get_args

from transfuzz.program import walk
from transfuzz.program.check import check
from transfuzz.program.syntax import (
    AnyConstruct,
    Block,
    Construct,
    Custom,
    CustomJvp,
    CustomVjp,
    Odeint,
    Program,
)
from transfuzz.program.traces import Kind, Value
from transfuzz.program.types import DType

Tower = tuple[str, ...]

KEYWORDS = frozenset(cls.keyword for cls in get_args(AnyConstruct))
TRAITS = frozenset(
    {
        "complex",
        "marked rule",
        "rule for several outputs",
        "custom_jvp closes over batched",
        "custom_vjp closes over batched",
        "odeint closes over batched",
        "odeint closes over perturbed",
        "odeint closes over traced bool",
    }
)


def towers(program: Program) -> list[Tower]:
    """Each chain of nested constructs, outermost first, as their keywords."""

    def below(block: Block) -> Iterator[Tower]:
        for node in walk.constructs(block):
            inner = [tower for body in walk.blocks(node) for tower in below(body)]
            yield from ((node.keyword, *tower) for tower in inner or [()])

    return list(dict.fromkeys(below(program.body)))


def fingerprint(program: Program) -> int:
    return int.from_bytes(hashlib.sha256(repr(program).encode()).digest()[:8])


def keywords(program: Program) -> set[str]:
    return {node.keyword for node in walk.find(Construct, program)}


def nesting(program: Program) -> str:
    """Such as `grad > vmap > scan`."""
    return ", ".join(" > ".join(tower) for tower in towers(program)) or "no transformation"


def nested_pairs(program: Program) -> frozenset[str]:
    """Such as `grad > scan`, for each construct inside another, with or without others between."""
    return frozenset(" > ".join(pair) for tower in towers(program) for pair in combinations(tower, 2))


def nests(towers: Sequence[Tower], levels: Sequence[Container[str]]) -> bool:
    """Whether some tower holds one keyword of each level, in order, with or without others between."""

    def holds(tower: Tower) -> bool:
        remaining = iter(tower)
        return all(any(keyword in level for keyword in remaining) for level in levels)

    return any(map(holds, towers or [()]))


def traits(program: Program) -> frozenset[str]:
    """Those of `TRAITS` that hold: what often decides a bug, and the nesting does not show."""
    values = check(program).values
    found = {"complex" for value in values.values() if value.type.dtype is DType.COMPLEX}
    for node in walk.find(Construct, program):
        if not isinstance(node, CustomJvp | CustomVjp | Odeint):
            continue
        closure = walk.captured(node)
        if isinstance(node, Custom):
            closure.update(arg.value.id for arg in node.nondiff)
            if len(node.outputs) > 1:
                found.add("rule for several outputs")
            if node.mark:
                found.add("marked rule")
                closure.add(node.mark.id)
        found.update(f"{node.keyword} closes over {word}" for i in closure for word in _adjectives(values[i]))
    return TRAITS & found


def _adjectives(value: Value) -> Iterator[str]:
    if value.owned_by(Kind.BATCHING):
        yield "batched"
    if any(trace.differentiates for trace in value.owners):
        yield "perturbed"
    if value.owners and value.type.dtype is DType.BOOL:
        yield "traced bool"
