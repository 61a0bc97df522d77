"""Which executions have something to say of a program. Its structure decides, and never an outcome."""

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.anatomy import keywords, vocabulary
from transfuzz.program.check import check
from transfuzz.program.check.acceptance import is_traced_first
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS, Execution
from transfuzz.program.features import LEAK_CHECK

# These trace their functions, and the Python loops have no stand-in for them.
_STAGING = (
    s.ClosureConvert,
    s.CustomVmap,
    s.CustomGradient,
    s.CustomRoot,
    s.CustomLinearSolve,
    s.LinearTranspose,
)
_MAPPED_IN_TURN = "custom_vmap", "pure_callback"  # `vmap` makes a `scan` of these


def executions(program: s.Program) -> list[Execution]:
    # The leak checker collects garbage after each trace, so a loop that traces each round seems to hang.
    runs_unjitted = LEAK_CHECK not in program.flags and not _scans_nothing(program)
    applies = {AS_WRITTEN: True, DISABLE_JIT: runs_unjitted, PYTHON_LOOPS: _has_loops(program)}
    return [execution for execution, does in applies.items() if does]


def _scans_nothing(program: s.Program) -> bool:
    """`disable_jit` refuses that."""
    if vocabulary(program).isdisjoint({"scan", "map", *_MAPPED_IN_TURN}):
        return False
    return (
        any(not value.type.size for value in check(program).values.values())
        or any(not node.length for node in walk.find(s.Scan, program))
        # Some releases map over the rows that no whole batch takes, even if there are none.
        or any(
            node.batch_size and not vocabulary(node).isdisjoint(_MAPPED_IN_TURN)
            for node in walk.find(s.Map, program)
        )
    )


def _has_loops(program: s.Program) -> bool:
    """With nothing to replace they would be the program as written. And Python cannot branch on a tracer."""
    for node in walk.find(s.Construct, program):
        is_staged = isinstance(node, _STAGING) or is_traced_first(node, program.flags)
        if is_staged and any(isinstance(inner, s.Cond | s.Loop) for inner in walk.find(s.Construct, node)):
            return False
    return not keywords(program).isdisjoint(PYTHON_LOOPS.replaced)
