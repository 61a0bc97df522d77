"""The table that reporters write by hand: which one change makes the failure go away."""

from collections.abc import Iterator
from dataclasses import replace

from transfuzz.execution.runner import Runner
from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import expect
from transfuzz.oracle.references import executions
from transfuzz.oracle.verdict import Failure, Inconclusive, Kind
from transfuzz.program import walk
from transfuzz.program.construct import CONSTRUCTS, Construct
from transfuzz.program.executions import AS_WRITTEN, Execution
from transfuzz.program.render import render
from transfuzz.program.syntax import Program
from transfuzz.program.typecheck import typecheck

WORKS, FAILS, FAILS_DIFFERENTLY, NOT_APPLICABLE = "works", "fails", "fails differently", "not applicable"
ON_THE_CPU = "on the CPU"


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
    expected = expect(source, runner)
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
    nodes, values = list(walk.find(Construct, program)), typecheck(program).values
    for keyword, kind in CONSTRUCTS.items():
        own = [node for node in nodes if node.keyword == keyword]
        if own and kind.without and keyword not in failing.replaced:
            replaced = replace(failing, also_replaced=(keyword,))
            yield (
                kind.without,
                program,
                replaced if all(x.can_be_replaced(program, values) for x in own) else None,
            )
    for flag in program.flags:
        yield f"without {flag}", replace(program, flags=()), failing
    if not render(program).preamble:  # a function that has no model keeps the precision of its example
        yield "in float32" if program.x64 else "in float64", replace(program, x64=not program.x64), failing
