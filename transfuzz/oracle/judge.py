"""Runs a test's executions and gives the verdict. `docs/oracle.md` has it as a table."""

from dataclasses import replace

from transfuzz.execution.runner import Runner
from transfuzz.oracle.compare import compare
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Inconclusive, Kind, Passed, Verdict
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS, Execution
from transfuzz.reference.compare import Expected


def judge(test: Test, runner: Runner) -> Verdict:
    if isinstance(expected := test.expected(runner), Inconclusive):
        return expected
    applicable = test.executions
    for execution in applicable:
        if execution != AS_WRITTEN and DISABLE_JIT in applicable and runner.target.device == "cpu":
            # Without `jit` a reference is all single primitives, and the interpreter is quicker at those.
            outcome = runner.run(test.source, replace(execution, disable_jit=True), interpreted=True)
            if compare(outcome, expected, execution) is None:
                continue
        if verdict := attempt(test, expected, execution, runner):
            return verdict
    return Passed(
        not_applicable=tuple(each.name for each in (DISABLE_JIT, PYTHON_LOOPS) if each not in applicable)
    )


def attempt(
    test: Test, expected: Expected, execution: Execution, runner: Runner
) -> Failure | Inconclusive | None:
    """Runs one execution. Wrong values all look alike, so the Python loops tell two kinds apart."""
    failure = compare(test.run(runner, execution), expected, execution)
    if not isinstance(failure, Failure):
        return failure
    if failure.kind is Kind.HANG and execution == PYTHON_LOOPS:
        return Inconclusive("Python loops out of time")
    if failure.kind is Kind.OUT_OF_MEMORY and execution == PYTHON_LOOPS:
        return Inconclusive("memory limit")
    if failure.kind is Kind.WRONG_VALUE and not test.has_converged(expected, runner):
        return Inconclusive("ill-conditioned")
    if failure.kind is Kind.WRONG_VALUE and execution != PYTHON_LOOPS and not expected.about:
        witness = compare(test.run(runner, PYTHON_LOOPS), expected, PYTHON_LOOPS)
        if isinstance(witness, Failure) and witness.kind is Kind.WRONG_VALUE:
            return replace(failure, signature=f"{failure.signature}, also as Python loops")
    return failure


def fails_like(failure: Failure, test: Test, runner: Runner) -> Failure | None:
    """How `test` fails, if it does so in the same way. Runs only the execution that failed."""
    if (
        isinstance(expected := test.expected(runner), Inconclusive)
        or failure.execution not in test.executions
    ):
        return None
    again = attempt(test, expected, failure.execution, runner)
    return again if isinstance(again, Failure) and again.bucket == failure.bucket else None
