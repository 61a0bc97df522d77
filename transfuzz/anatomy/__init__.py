"""What a program is made of, in the terms by which findings are told apart and matched."""

import hashlib
from collections.abc import Container, Iterator, Sequence

from transfuzz.ops.meanings.groups import BASIC
from transfuzz.program import walk
from transfuzz.program.construct import CONSTRUCTS, Construct, constructs_in
from transfuzz.program.syntax import Block, Program, Statement

Tower = tuple[str, ...]

_BASIC = {op.name for op in BASIC}
_GLUE = {"sum", "mean", "broadcast_to", "as_float"}


def towers(program: Program) -> list[Tower]:
    """Each chain of nested constructs, outermost first, as their keywords."""

    def below(block: Block) -> Iterator[Tower]:
        for node in constructs_in(block):
            inner = [tower for body in walk.blocks(node) for tower in below(body)]
            yield from ((node.keyword, *tower) for tower in inner or [()])

    return list(dict.fromkeys(below(program.body)))


def fingerprint(program: Program) -> int:
    return int.from_bytes(hashlib.sha256(repr(program).encode()).digest()[:8])


def keywords(program: Program | Construct) -> set[str]:
    return {node.keyword for node in walk.find(Construct, program)}


def areas(program: Program) -> set[str]:
    """The parts of JAX that it uses. It is of the core only if it uses no other."""
    if program.exact:
        return {"compiler"}
    found = {node.area for node in walk.find(Statement, program)}
    found.update("hijax" for node in walk.find(Construct, program) if node.boxed)
    return found - {"core"} or {"core"}


def nesting(program: Program) -> str:
    """Such as `grad > vmap > scan`."""
    return ", ".join(" > ".join(tower) for tower in towers(program)) or "no transformation"


def vocabulary(program: Program | Construct) -> set[str]:
    """Its constructs and its ops."""
    return keywords(program) | {*_ops(program)}


def telling_ops(program: Program) -> tuple[str, ...]:
    """Those that a shrunk program keeps for their own sake: the rare ones, or with none of those, any.

    The shrinker brings some in to convert types, and those count only if one stands alone.
    """
    used = dict.fromkeys(_ops(program))
    rare, plain = ([op for op in used if op not in common] for common in (_BASIC, _GLUE))
    return tuple(rare or plain or (used if len(used) == 1 else ()))


def nests(towers: Sequence[Tower], levels: Sequence[Container[str]]) -> bool:
    """Whether some tower holds one keyword of each level, in order, with or without others between."""

    def holds(tower: Tower) -> bool:
        remaining = ({word, *part.split("|")} for word in tower for part in _parts(word))
        return all(any(name in level for names in remaining for name in names) for level in levels)

    return any(map(holds, towers or [()]))


def _parts(keyword: str) -> Sequence[str]:
    """A bug in what JAX builds a construct from is a bug in that construct."""
    return (keyword in CONSTRUCTS and CONSTRUCTS[keyword].made_of) or [keyword]


def _ops(program: Program | Construct) -> Iterator[str]:
    return filter(None, (node.op_name for node in walk.find(Statement, program)))
