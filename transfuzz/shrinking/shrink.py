"""Makes a failing program as small as it will go.

Hypothesis cannot shrink a saved program, and takes all wrong values for one failure, so this works on
the program itself.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from transfuzz.ops.apply import Apply
from transfuzz.ops.convert import kept_whole
from transfuzz.ops.invoke import Invoke
from transfuzz.ops.meanings.groups import BASIC
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.known import Values
from transfuzz.program.names import Def, RefParam, Use
from transfuzz.program.nodes import Node
from transfuzz.program.render import render
from transfuzz.program.syntax import Block, Constant, Program, Statement
from transfuzz.program.typecheck import describe, is_valid, typecheck
from transfuzz.program.types import DType, Origin, Type
from transfuzz.shrinking.passes import PASSES
from transfuzz.shrinking.splice import Splice

_BASIC = {op.name for op in BASIC}


def size(program: Program) -> tuple[int, ...]:
    """What "smaller" means.

    Constructs come first, because they are the diagnosis: unwrapping one is worth any number of extra
    ops. The rarer constructs and ops come next, for the same reason. Then the wiring, since every use is
    something that the reader has to follow. Then unusual options, so that one that survives is known to
    matter. The number of elements and the length of the text settle the rest.
    """
    nodes = [program, *walk.find(object, program)]
    unusual = sum(
        getattr(node, name) != value for node in nodes for name, value in walk.marks(node, "plainest").items()
    )
    unusual += sum(isinstance(node, DType) and node is not DType.FLOAT for node in nodes)
    unusual += sum(node.shape.count(0) for node in nodes if isinstance(node, Type))
    rare = sum(isinstance(node, Construct) and node.plainer is not None for node in nodes)
    rare += sum(isinstance(node, Apply | Invoke) and node.op_name not in _BASIC for node in nodes)
    elements = sum(node.type.size for node in nodes if isinstance(node, Constant))
    constructs, uses = (sum(isinstance(node, kind) for node in nodes) for kind in (Construct, Use))
    return constructs, rare, uses, unusual, elements.bit_length(), len(render(program).text)


def shrink(program: Program, fails: Callable[[Program], bool]) -> Iterator[Program]:
    """Ever smaller valid programs for which `fails` holds, until no pass finds another."""
    # Unused statements can be what fails. Then they have to stay, and go only one by one.
    pruned = _prune(program)
    tidy = _prune if pruned == program or fails(pruned) else lambda candidate: candidate
    if tidy(program) != program:
        yield (program := pruned)
    values, best = typecheck(program).values, size(program)
    tried = {program}
    stuck = False
    while not stuck:
        stuck = True
        for shrink_pass in PASSES:
            position = 0
            candidates = iter(shrink_pass(program, values))
            while (edited := next(candidates, None)) is not None:
                position += 1
                candidate = tidy(kept_whole(_define_missing(edited, values)))
                if candidate in tried:
                    continue
                tried.add(candidate)
                if is_valid(candidate) and (measure := size(candidate)) < best and fails(candidate):
                    program, values, best, stuck = candidate, typecheck(candidate).values, measure, False
                    yield program
                    # What came before this candidate has just been tried, so go on from about here.
                    position -= 1
                    candidates = islice(shrink_pass(program, values), position, None)


def without_ops(program: Program, names: frozenset[str]) -> Program:
    """With the first operand of each of these ops in its place, converted to the type of its result."""
    splice = Splice(describe(program).values)  # only once, since a program on the way may be invalid
    for node in reversed([node for node in walk.find(Apply, program) if node.op in names]):
        splice.statements.clear()
        splice.alias(node.name.id, node.operands[0].id)
        program = splice.into(program, node)
    return program


def _define_missing(program: Program, values: Values) -> Program:
    """Makes a constant of each value that is still used and no longer defined."""
    missing = {use.id for use in walk.find(Use, program)} - {name.id for name in walk.find(Def, program)}
    constants = [Constant(Def(i), values[i].type, Origin.JAX, seed=i) for i in sorted(missing)]
    return replace(program, body=Block((*constants, *program.body.statements)))


def _prune(program: Program) -> Program:
    """Drops the statements that have no effect, and whose results nothing uses."""

    def writes(node: Statement) -> bool:
        written = {each.written_ref.id for each in walk.find(Statement, (node,)) if each.written_ref}
        has_effects = any(each.is_effect for each in walk.find(Statement, (node,)))
        return (
            has_effects
            or any(walk.find(RefParam, node))
            or bool(written - {name.id for name in walk.find(Def, node)})
        )

    while True:
        used = {use.id for use in walk.find(Use, program)}

        def live(node: Any, used: set[int] = used) -> Any:
            if isinstance(node, Block):
                return Block(tuple(s for s in node.statements if used & {*walk.defined(s)} or writes(s)))
            return node.pruned(used) if isinstance(node, Node) else node

        pruned = walk.rewrite(program, live)
        if pruned == program:
            return program
        program = pruned
