"""What `check` spends its budget on: programs that call the function, judged and shrunk as any are."""

import itertools
import time
from collections.abc import Iterator

from transfuzz.campaign.drawing import draw_program
from transfuzz.checking.declarations import Options
from transfuzz.checking.results import FAILED, INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result
from transfuzz.execution.runner import Runner
from transfuzz.language import Language
from transfuzz.oracle.judge import fails_like, judge
from transfuzz.oracle.verdict import REFUSED, Failure, Inconclusive
from transfuzz.program import anatomy
from transfuzz.program.opaque import Callee
from transfuzz.program.syntax import Program
from transfuzz.triage.finding import Case, Recurrence
from transfuzz.triage.repro import repro
from transfuzz.triage.shrink import shrink

_SHRINK_SECONDS = 60


def results(runner: Runner, callee: Callee, options: Options) -> Iterator[Result]:
    """Of one program at least. The first fault ends them, since most that followed would be the same."""
    identity, deadline = runner.identify(), time.monotonic() + options.budget
    language = Language(identity.features, callees=(callee,))
    for index in itertools.count():
        program = draw_program(options.seed, index, language)
        match verdict := judge(program, runner):
            case Failure():
                result = _examined(_shrunk(Case(program, verdict), runner), callee, f"JAX {identity.jax}")
            case Inconclusive():
                status = NOT_APPLICABLE if verdict == REFUSED else INCONCLUSIVE
                result = Result(status, f"{verdict.reason.capitalize()}.", _name(program))
            case _:
                result = Result(PASSED, name=_name(program))
        yield result
        if result.status == FAILED or time.monotonic() > deadline:
            return


def _shrunk(case: Case, runner: Runner) -> Case:
    deadline, failures = time.monotonic() + _SHRINK_SECONDS, {case.program: case.failure}

    def fails(program: Program) -> bool:
        if time.monotonic() < deadline and (failure := fails_like(case.failure, program, runner)):
            failures[program] = failure
        return program in failures

    *_, smallest = case.program, *shrink(case.program, fails)
    return Case(smallest, failures[smallest], recurrence=Recurrence.RELIABLE, shrunk=True)


def _examined(case: Case, callee: Callee, found_on: str) -> Result:
    failure, name = case.failure, _name(case.program)
    if callee.name not in anatomy.vocabulary(case.program):
        return Result(INCONCLUSIVE, f"JAX fails there without the function too: {failure.signature}", name)
    what = failure.signature if failure.is_specific else failure.detail
    message = f"Run {failure.execution.name}, it fails: {what}"
    return Result(FAILED, message, name, repro(case, found_on).rstrip(), signature=failure.signature)


def _name(program: Program) -> str:
    return f"program {anatomy.nesting(program)}"
