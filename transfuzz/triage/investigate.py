"""All the work that one failure takes: confirm it, shrink it, confirm that, and see what cures it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from transfuzz.execution.runner import Runner
from transfuzz.oracle.interpret import when_interpreted
from transfuzz.oracle.judge import fails_like, judge
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Inconclusive, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.flags import LEAK_CHECK, TYPE_CHECKS
from transfuzz.triage.confirm import confirm, repro_fails
from transfuzz.triage.failure_filter import NO_FILTER, FailureFilter
from transfuzz.triage.finding import Case, Recurrence
from transfuzz.triage.passes import with_passes
from transfuzz.triage.shortcut import shortcut
from transfuzz.triage.suspects import Locator
from transfuzz.triage.works_if import on_the_cpu, works_if

_BETWEEN_ACCOUNTS = 5  # times as long as it takes to run a repro
_SHRINK_SECONDS = 120  # crashes and hangs get there, since each attempt costs them a process
_FATAL = Kind.CRASH, Kind.HANG, Kind.OUT_OF_MEMORY  # the worker does not live to tell its lines
_NEIGHBOURS = 4


def investigate(
    case: Case, runner: Runner, failure_filter: FailureFilter = NO_FILTER, locator: Locator | None = None
) -> Iterator[Case]:
    """Better and better accounts of `case`, so that an interruption loses little. None if it was no fault.

    Any of them may be the one that is reported, so each that is reliable has had its repro fail.
    """
    if not case.test.is_valid:  # an earlier release left it waiting
        return
    if (
        not case.failure.assertions
        and case.failure.kind.is_of_a_result
        and isinstance(case.test.expected(None), Inconclusive)
    ):
        # It left this one too, with the expected values of a text that has changed since.
        case = replace(case, failure=fails_like(case.failure, case.test, runner) or case.failure)
    # How far a program shrinks must not depend on how busy the machine is. But a deadlock takes no CPU time.
    clock = time.monotonic if case.failure.kind is Kind.HANG else runner.cpu_seconds
    begun = clock()
    confirmed = confirm(replace(case, script=None), runner)
    if confirmed is None:
        return
    if confirmed.recurrence is Recurrence.UNCONFIRMED:
        yield confirmed
        return
    interval = _BETWEEN_ACCOUNTS * (clock() - begun)
    confirmed = failure_filter.examine(
        replace(confirmed, works_if=on_the_cpu(case.test, case.failure, runner))
    )
    yield confirmed
    if confirmed.recurrence is not Recurrence.RELIABLE or not confirmed.is_new:
        return
    steps = [confirmed]
    failures: dict[Test, Failure] = {}
    neighbours: list[Test] = []
    deadline, next_account = clock() + _SHRINK_SECONDS, clock() + interval

    def has_time() -> bool:
        return clock() < deadline

    def fails(test: Test) -> bool:
        failure = has_time() and fails_like(case.failure, test, runner)
        if failure and failure_filter.keeps(confirmed, replace(confirmed, test=test, failure=failure)):
            failures[test] = failure
        neighbours.extend([test] * (failure is None))
        return test in failures

    start, is_smallest = shortcut(case, runner, fails, has_time)
    for test in chain([start] * (start != case.test), [] if is_smallest else start.shrink(fails)):
        steps.append(replace(confirmed, test=test, failure=failures[test]))
        if clock() > next_account:
            yield from [steps[-1]] if repro_fails(steps[-1], runner) else []
            next_account = clock() + interval
    # The shrinking was done in a used process, which may have helped. If so, step back.
    while len(steps) > 1 and not repro_fails(steps[-1], runner):
        del steps[len(steps) // 2 :]
    final = steps[-1]
    cause = _without_self_checks(final, runner) or _wrong_shape_within(final, runner, has_time)
    if cause and failure_filter.keeps(confirmed, cause):
        yield from investigate(cause, runner, failure_filter, locator)
        return
    # What only a reference showed may by now fail as written, where it meets its duplicates.
    as_written = replace(final, failure=replace(final.failure, execution=AS_WRITTEN))
    if as_written != final and (failure := fails_like(as_written.failure, final.test, runner)):
        as_written = replace(final, failure=failure)
        final = (
            as_written
            if failure_filter.keeps(confirmed, as_written) and repro_fails(as_written, runner)
            else final
        )
    final = failure_filter.examine(replace(final, shrunk=True))
    if not failure_filter.keeps(confirmed, final):
        yield confirmed
        return
    table = works_if(final.test, final.failure, runner) | on_the_cpu(final.test, final.failure, runner)
    final = with_passes(replace(final, works_if=table), runner)
    if locator and final.is_new and final.failure.kind not in _FATAL and not final.passes:
        smaller = neighbours or _passing_neighbours(final, runner)
        final = locator.located(final, smaller, runner)
    yield final


def _passing_neighbours(case: Case, runner: Runner) -> list[Test]:
    """For a program that was shrunk by tracing alone."""
    tried: list[Test] = []
    list(case.test.shrink(lambda test: bool(tried.append(test))))  # type: ignore[func-returns-value]
    return [each for each in tried[-_NEIGHBOURS:] if not fails_like(case.failure, each, runner)]


def _without_self_checks(case: Case, runner: Runner) -> Case | None:
    """They reword other faults. Any traceback holds tracers, for one, and so looks like a leak."""
    if {LEAK_CHECK, TYPE_CHECKS}.isdisjoint(case.test.flags):
        return None
    verdict = judge(plain := case.test.without_flags(), runner)
    return Case(plain, verdict) if isinstance(verdict, Failure) else None


def _wrong_shape_within(case: Case, runner: Runner, has_time: Callable[[], bool]) -> Case | None:
    """A wrong shape raises in the next op or spoils its value, and each op would make another finding."""

    def is_misshapen(test: Test) -> bool:
        return has_time() and when_interpreted(test, runner) == "wrong shape"

    if case.failure.kind not in (Kind.EXCEPTION, Kind.WRONG_VALUE) or case.test.source.is_exact:
        return None
    part = next(case.test.shrink(is_misshapen), None)
    if part and isinstance(verdict := judge(part, runner), Failure) and verdict.kind is Kind.WRONG_SHAPE:
        return Case(part, verdict)
    return None
