"""Which executions have something to say of a program. Its structure decides, and never an outcome."""

from collections.abc import Iterator

from transfuzz.constructs.collectives import Collective
from transfuzz.constructs.row_by_row import takes_rows_of_refs
from transfuzz.constructs.scan import is_mapped_in_turn
from transfuzz.constructs.shard_map import BlockMap
from transfuzz.constructs.vmap import Vmap
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS, Execution
from transfuzz.program.flags import LEAK_CHECK
from transfuzz.program.syntax import Block, Program, Statement
from transfuzz.program.typecheck import typecheck


def executions(program: Program) -> list[Execution]:
    # The leak checker collects garbage after each trace, so a loop that traces each round seems to hang.
    runs_unjitted = LEAK_CHECK not in program.flags and not _scans_nothing(program)
    runs_unjitted &= not any(node.needs_jit for node in walk.find(Construct, program))
    applies = {AS_WRITTEN: True, DISABLE_JIT: runs_unjitted, PYTHON_LOOPS: _has_loops(program)}
    return [execution for execution, does in applies.items() if does]


def _scans_nothing(program: Program) -> bool:
    """`disable_jit` refuses that."""
    nodes = list(walk.find(Construct, program))
    if not (any(node.becomes_scan for node in nodes) or is_mapped_in_turn(program)):
        return False
    values = typecheck(program).values
    is_empty = any(not value.type.size for value in values.values())
    return is_empty or any(node.may_scan_no_rows(values) for node in nodes)


def _has_loops(program: Program) -> bool:
    """With nothing to replace they would be the program as written. And Python cannot branch on a tracer."""
    nodes = list(walk.find(Construct, program))
    for node in (node for node in nodes if node.stages_in_python_loops(program.flags)):
        if any(inner.branches_in_python for inner in walk.find(Construct, node)):
            return False
    for node in (node for node in nodes if node.in_step_on_devices):
        if any(
            isinstance(inner, Collective) for block in walk.blocks(node) for inner in _outside_maps(block)
        ):
            return False  # a tracer of one example's derivative would reach the others
    if any(takes_rows_of_refs(node) for node in nodes):
        return False  # JAX has too little of the views that they would take
    return program.mesh is not None or any(node.in_python_loops for node in nodes)


def _outside_maps(block: Block) -> Iterator[Statement]:
    for node in block.statements:
        yield node
        if not isinstance(node, BlockMap) and not (isinstance(node, Vmap) and node.named):
            for inner in walk.blocks(node):
                yield from _outside_maps(inner)
