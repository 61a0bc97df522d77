"""Takes a function through its checks, wherever they run."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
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


class OutOfTime(Exception):
    """An executor raises it in place of a result."""


def run_checks(
    executor: Executor,
    options: Options,
    report: Report,
    programs: Callable[[], Iterator[Result]] = lambda: iter(()),
    steps: Sequence[Step] = (),
) -> None:
    """Adds to `report` as it goes, so that an interruption loses nothing.

    `programs` gives the results of generated programs that call the function, while the budget lasts.
    """
    start, steps = time.monotonic(), steps or plan.steps(executor.signature, options)

    def counted() -> Iterator[Step]:
        for done, step in enumerate(steps):
            report.unreached = len(steps) - done
            yield step
        report.unreached = 0

    def every() -> Iterator[Result]:
        yield from results(executor, counted())
        if options.budget and not report.has_failures:  # or else the programs would show those again
            yield from programs()

    with suppress(OutOfTime):
        for result in every():
            report.add(result)
            report.seconds = time.monotonic() - start
            if result.is_fatal:
                report.unreached = 0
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
