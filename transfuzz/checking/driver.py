"""Takes a function through its checks, wherever they run."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from ..calls.enumeration import Signature
from . import plan
from .declarations import Options
from .plan import Step
from .results import FAILED, Report, Result


class Executor(Protocol):
    @property
    def signature(self) -> Signature: ...

    def run(self, step: Step) -> Result: ...

    def notes(self) -> list[str]: ...


def run_checks(
    executor: Executor, options: Options, report: Report, programs: Callable[[], Iterator[Result]]
) -> None:
    """Adds to `report` as it goes, so that an interruption loses nothing.

    `programs` gives the results of generated programs that call the function, while the budget lasts.
    """
    start = time.monotonic()

    def every() -> Iterator[Result]:
        yield from results(executor, plan.steps(executor.signature, options))
        if options.budget and not report.faults:  # or else the programs would show those again
            yield from programs()

    for result in every():
        report.results.append(result)
        report.seconds = time.monotonic() - start
        if result.is_fatal:
            return
    report.notes = executor.notes()


def results(executor: Executor, steps: Iterable[Step]) -> Iterator[Result]:
    """Leaves out what holds a composition that has failed, and reports the smallest part that fails."""
    known: dict[Step, Result] = {}
    failed: list[Step] = []

    def fails(step: Step) -> bool:
        if step not in known:
            known[step] = executor.run(step)
        return known[step].status == FAILED

    for step in steps:
        if any(map(step.holds, failed)):
            continue
        while fails(step) and (part := next(filter(fails, step.smaller()), None)):
            step = part
        failed += [step] if fails(step) else []
        yield known[step]
