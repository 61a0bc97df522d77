"""The table that reporters write by hand: which one change makes the failure go away."""

from collections.abc import Iterator
from dataclasses import replace

from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import expect
from transfuzz.oracle.references import executions
from transfuzz.oracle.verdict import Failure, Inconclusive, Kind
from transfuzz.program import anatomy, walk
from transfuzz.program.check import check
from transfuzz.program.executions import AS_WRITTEN, Execution
from transfuzz.program.render import render
from transfuzz.program.syntax import Collective, Cond, Custom, Loop, Program
from transfuzz.program.traces import Kind as TraceKind
from transfuzz.targets.runner import Runner

WORKS, FAILS, FAILS_DIFFERENTLY, NOT_APPLICABLE = "works", "fails", "fails differently", "not applicable"
ON_THE_CPU = "on the CPU"

_MAPS = "vmap", "pmap", "shard_map"
_REPLACEMENTS = {
    "jit": "without the jit",
    "checkpoint": "without the checkpoint",
    **{
        keyword: f"with a Python loop for {keyword}"
        for keyword in (*_MAPS, "scan", "map", "fori_loop", "while_loop", "associative_scan")
    },
    "cond": "with a Python if for cond",
    "switch": "with a Python if for switch",
    "odeint": "with a Runge-Kutta loop for odeint",
    "custom_jvp": "without the custom_jvp",
    "custom_vjp": "without the custom_vjp",
}


def works_if(program: Program, failure: Failure, runner: Runner) -> dict[str, str]:
    return {
        label: _result(changed, execution, failure, runner) if execution else NOT_APPLICABLE
        for label, changed, execution in _changes(program, failure.execution)
    }


def on_the_cpu(program: Program, failure: Failure, runner: Runner) -> dict[str, str]:
    """The row that a failure on a GPU gets."""
    if runner.target.device == "cpu":
        return {}
    with Runner(runner.target.on_cpu(), runner.timeout, runner.memory) as cpu:
        return {ON_THE_CPU: _result(program, failure.execution, failure, cpu)}


def _result(program: Program, execution: Execution, failure: Failure, runner: Runner) -> str:
    source = render(program)
    expected = expect(source)
    if isinstance(expected, Inconclusive):
        return NOT_APPLICABLE
    # If the fault is a missing conversion, hold every row to the promises of the program as written.
    held_to = AS_WRITTEN if failure.kind is Kind.WRONG_TYPE else execution
    other = compare(runner.run(source, execution), expected, held_to)
    if other is None:
        return WORKS
    if isinstance(other, Inconclusive):
        return NOT_APPLICABLE
    return FAILS if failure.signature.startswith(other.signature) else FAILS_DIFFERENTLY


def _changes(program: Program, failing: Execution) -> Iterator[tuple[str, Program, Execution | None]]:
    for execution in executions(program):
        if execution != failing:
            yield execution.name, program, execution
    for keyword, label in _REPLACEMENTS.items():
        if keyword in anatomy.keywords(program) and keyword not in failing.replaced:
            replaced = replace(failing, replaced=(*failing.replaced, keyword))
            yield label, program, replaced if _can_replace(program, keyword) else None
    for flag in program.flags:
        yield f"without {flag}", replace(program, flags=()), failing
    yield "in float32" if program.x64 else "in float64", replace(program, x64=not program.x64), failing


def _can_replace(program: Program, keyword: str) -> bool:
    """A Python `if` needs a concrete predicate, and dropping a marked rule changes the right answer."""
    if keyword in _MAPS:  # their examples wait for one another only if nothing else traces them
        return not any(walk.find(Collective, program))
    values = check(program).values
    deciding = [node.predicate for node in walk.find(Cond, program) if node.keyword == keyword]
    loops = [node for node in walk.find(Loop, program) if node.keyword == keyword]
    deciding += [bound for node in loops for bound in (node.start, node.stop) if bound]
    if any(
        values[use.id].owned_by(kind) for use in deciding for kind in (TraceKind.STAGING, TraceKind.BATCHING)
    ):
        return False
    return not any(node.is_marked for node in walk.find(Custom, program) if node.keyword == keyword)
