"""What `check` spends its budget on: programs that call the function, judged and shrunk as any are."""

import itertools
import time
from collections.abc import Iterator

from transfuzz.checking.declarations import Options
from transfuzz.checking.results import FAILED, INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result
from transfuzz.execution.runner import Runner
from transfuzz.language import Language
from transfuzz.ops.callee import Callee
from transfuzz.oracle.judge import fails_like, judge
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import REFUSALS, Failure, Inconclusive
from transfuzz.strategies.drawing import draw_program
from transfuzz.triage.finding import Case, Recurrence
from transfuzz.triage.repro import repro

_SHRINK_SECONDS = 60


def results(runner: Runner, callee: Callee, options: Options) -> Iterator[Result]:
    """Of one program at least. The first fault ends them, since most that followed would be the same."""
    identity, deadline = runner.identify(), time.monotonic() + options.budget
    language = Language(identity.features, callees=(callee,))
    for index in itertools.count():
        test = ProgramTest(draw_program(options.seed, index, language))
        match verdict := judge(test, runner):
            case Failure():
                result = _examined(_shrunk(Case(test, verdict), runner), f"JAX {identity.jax}")
            case Inconclusive():
                status = NOT_APPLICABLE if verdict in REFUSALS else INCONCLUSIVE
                result = Result(status, f"{verdict.reason.capitalize()}.", _name(test))
            case _:
                result = Result(PASSED, name=_name(test))
        yield result
        if result.status == FAILED or time.monotonic() > deadline:
            return


def _shrunk(case: Case, runner: Runner) -> Case:
    deadline, failures = time.monotonic() + _SHRINK_SECONDS, {case.test: case.failure}

    def fails(test: Test) -> bool:
        if time.monotonic() < deadline and (failure := fails_like(case.failure, test, runner)):
            failures[test] = failure
        return test in failures

    *_, smallest = case.test, *case.test.shrink(fails)
    return Case(smallest, failures[smallest], recurrence=Recurrence.RELIABLE, shrunk=True)


def _examined(case: Case, found_on: str) -> Result:
    failure, name = case.failure, _name(case.test)
    if not case.test.calls_users_function:
        return Result(INCONCLUSIVE, f"JAX fails there without the function too: {failure.signature}", name)
    what = failure.signature if failure.is_specific else failure.detail
    message = f"Run {failure.execution.name}, it fails: {what}"
    return Result(FAILED, message, name, repro(case, found_on).rstrip(), signature=failure.signature)


def _name(test: Test) -> str:
    return f"program {test.nesting}"
