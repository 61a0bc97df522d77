"""The table that reporters write by hand: which one change makes the failure go away."""

from transfuzz.execution.runner import Runner
from transfuzz.oracle.compare import compare
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Inconclusive, Kind
from transfuzz.program.executions import AS_WRITTEN, Execution

WORKS, FAILS, FAILS_DIFFERENTLY, NOT_APPLICABLE = "works", "fails", "fails differently", "not applicable"
ON_THE_CPU = "on the CPU"


def works_if(test: Test, failure: Failure, runner: Runner) -> dict[str, str]:
    return {
        label: _result(changed, execution, failure, runner) if execution else NOT_APPLICABLE
        for label, changed, execution in test.variations(failure.execution)
    }


def on_the_cpu(test: Test, failure: Failure, runner: Runner) -> dict[str, str]:
    """The row that a failure on a GPU gets."""
    if runner.target.device == "cpu":
        return {}
    with Runner(runner.target.on_cpu(), runner.timeout, runner.memory) as cpu:
        cpu.base = runner.base
        return {ON_THE_CPU: _result(test, failure.execution, failure, cpu)}


def _result(test: Test, execution: Execution, failure: Failure, runner: Runner) -> str:
    expected = test.expected(runner)
    if isinstance(expected, Inconclusive):
        return NOT_APPLICABLE
    # If the fault is a missing conversion, hold every row to the promises of the program as written.
    held_to = AS_WRITTEN if failure.kind is Kind.WRONG_TYPE else execution
    other = compare(test.run(runner, execution), expected, held_to)
    if other is None:
        return WORKS
    if isinstance(other, Inconclusive):
        return NOT_APPLICABLE
    return FAILS if failure.signature.startswith(other.signature) else FAILS_DIFFERENTLY
