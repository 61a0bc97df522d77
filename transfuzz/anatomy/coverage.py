"""What a program exercises: which constructs are nested in which, and with what operands."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from transfuzz.anatomy import towers
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.syntax import Program
from transfuzz.program.traces import TraceKind, Value
from transfuzz.program.typecheck import typecheck

ROLES = "takes", "closes over"
ADJECTIVES = "batched", "perturbed", "staged"


@dataclass(frozen=True)
class Coverage:
    nested: frozenset[str] = frozenset()  # such as `grad > scan`, with or without others between
    operands: frozenset[str] = frozenset()  # such as `scan closes over batched`


def coverage(program: Program) -> Coverage:
    values = typecheck(program).values
    return Coverage(
        frozenset(" > ".join(pair) for tower in towers(program) for pair in combinations(tower, 2)),
        frozenset(
            f"{node.keyword} {role} {adjective}"
            for node in walk.find(Construct, program)
            for role, ids in zip(ROLES, (set(walk.operands(node)) - node.held, node.held), strict=True)
            for i in ids
            for adjective in adjectives(values[i])
        ),
    )


def adjectives(value: Value) -> Iterator[str]:
    """What it may be. Whether a carry or an output is, JAX decides."""
    facts = (
        value.owned_by(TraceKind.BATCHING),
        any(t.differentiates for t in value.owners),
        value.owned_by(TraceKind.STAGING),
    )
    return (adjective for adjective, holds in zip(ADJECTIVES, facts, strict=True) if holds)
