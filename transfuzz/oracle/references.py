"""Which executions have something to say of a program. Its structure decides, and never an outcome."""

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.anatomy import keywords
from transfuzz.program.check import check
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS, Execution
from transfuzz.program.features import FLAGS

# These trace their functions, and the Python loops have no stand-in for them.
_STAGING = (
    s.ClosureConvert,
    s.CustomVmap,
    s.CustomGradient,
    s.CustomRoot,
    s.CustomLinearSolve,
    s.LinearTranspose,
)


def executions(program: s.Program) -> list[Execution]:
    applies = {AS_WRITTEN: True, DISABLE_JIT: not _scans_nothing(program), PYTHON_LOOPS: _has_loops(program)}
    return [execution for execution, does in applies.items() if does]


def _scans_nothing(program: s.Program) -> bool:
    """`disable_jit` refuses that."""
    if keywords(program).isdisjoint({"scan", "map", "custom_vmap"}):
        return False
    is_empty = any(not value.type.size for value in check(program).values.values())
    return is_empty or any(not node.length for node in walk.find(s.Scan, program))


def _has_loops(program: s.Program) -> bool:
    """With nothing to replace they would be the program as written. And Python cannot branch on a tracer."""
    for node in walk.find(s.Construct, program):
        is_staged = isinstance(node, _STAGING) or (isinstance(node, s.CustomVjp) and node.optimize_remat)
        # The coming implementations of the custom functions trace them first.
        is_staged |= any(
            node.keyword in FLAGS[flag] for flag in program.flags if flag.startswith("jax_custom_")
        )
        if is_staged and any(isinstance(inner, s.Cond | s.Loop) for inner in walk.find(s.Construct, node)):
            return False
    return not keywords(program).isdisjoint(PYTHON_LOOPS.replaced)
