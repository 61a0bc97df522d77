"""Whether a failure is JAX's, and how it recurs. The evidence is its repro, run as a user would run it."""

from dataclasses import replace

from transfuzz.execution.outcomes import FROM_OUTSIDE
from transfuzz.execution.runner import History, Runner
from transfuzz.execution.scripts.endings import Failed
from transfuzz.oracle.judge import fails_like
from transfuzz.oracle.signatures import gist
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.triage.finding import Case, Recurrence
from transfuzz.triage.repro import repro

_ATTEMPTS = 3


def confirm(case: Case, runner: Runner) -> Case | None:
    """None if it was no fault. It stays unconfirmed if only our workers show it, which may be our fault."""
    alone = replace(case, history=())
    if repro_fails(alone, runner):
        return replace(alone, recurrence=Recurrence.RELIABLE)
    if case.failure.kind in (Kind.HANG, Kind.OUT_OF_MEMORY):
        return None  # it was only slow, or its worker was already large
    # Forks share what is drawn as a process starts, such as the seed of its hashes.
    if any(repro_fails(alone, runner, forked=False) for _ in range(_ATTEMPTS - 1)):
        return replace(alone, recurrence=Recurrence.FLAKY)
    if fails_afresh(alone, runner):
        return replace(alone, recurrence=Recurrence.UNCONFIRMED)
    if case.history and fails_afresh(case, runner):
        return replace(case, history=_needed_history(case, runner), recurrence=Recurrence.STATEFUL)
    if case.failure.signature.removeprefix("crash: ") in FROM_OUTSIDE:
        return None
    return replace(alone, recurrence=Recurrence.FLAKY)


def repro_fails(case: Case, runner: Runner, *, forked: bool = True) -> bool:
    """In the way that the case does."""
    ending = runner.ending_of(repro(case, "JAX", runner.target.device), forked=forked)
    if not isinstance(ending, Failed):
        return False
    match case.failure.kind:
        case Kind.EXCEPTION | Kind.MISSING_RULE:
            name, _, message = ending.message.partition(": ")
            return case.failure.signature.startswith(gist(name, message))
        case Kind.CRASH | Kind.HANG | Kind.OUT_OF_MEMORY:
            return ending.message == case.failure.signature
        case _:
            return ending.message.startswith("AssertionError")


def fails_afresh(case: Case, runner: Runner) -> Failure | None:
    """In a new worker, after its history."""
    with runner.afresh() as fresh:
        for source in case.history:
            fresh.run(source, AS_WRITTEN)
        return fails_like(case.failure, case.test, fresh)


def _needed_history(case: Case, runner: Runner) -> History:
    """Halves the history for as long as one half is enough."""
    history = case.history
    while (middle := len(history) // 2) > 0:
        halves = [history[middle:], history[:middle]]
        enough = next((half for half in halves if fails_afresh(replace(case, history=half), runner)), None)
        if enough is None:
            break
        history = enough
    return history
