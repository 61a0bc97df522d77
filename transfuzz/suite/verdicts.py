"""Checks the recorded calls in workers, rules first, and says what came of each function."""

import contextlib
import os
import re
import shlex
import textwrap
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from unittest import mock

from msgspec import Struct

from transfuzz import accepted
from transfuzz.campaign.check_executor import WorkerExecutor
from transfuzz.checking import plan
from transfuzz.checking.declarations import Options
from transfuzz.checking.driver import run_checks
from transfuzz.checking.results import ACCEPTED, Report
from transfuzz.errors import UserError
from transfuzz.execution.pool import in_parallel
from transfuzz.execution.target import Target
from transfuzz.files import write_text
from transfuzz.spelling import counted

CASE = "test_call"  # the function in each file
_TIMEOUT = 120  # CPU seconds, after which one check counts as hanging
_AT_LEAST = 8  # seconds for one call, however many others wait
_BETWEEN_LINES = 15  # seconds
_CALLS = 3  # of one function, from all processes together


class Case(Struct):
    name: str  # of the function
    text: str
    size: int


class Recording(Struct):
    cases: list[Case] = []
    rules: dict[str, str] = {}  # for each rule and primitive, its place
    reached: set[str] = set()
    has_package: bool = False
    path: list[str] = []  # from which the tests import

    def __add__(self, other: "Recording") -> "Recording":
        return Recording(
            self.cases + other.cases,
            self.rules | other.rules,
            self.reached | other.reached,
            self.has_package or other.has_package,
            self.path or other.path,
        )


@dataclass
class Verdicts:
    recording: Recording
    accepted: Mapping[str, str]
    reports: defaultdict[str, list[tuple[Path, Report]]] = field(default_factory=lambda: defaultdict(list))
    unable: dict[str, str] = field(default_factory=dict)  # why a call could not be opened
    is_interrupted: bool = False

    @property
    def faulty(self) -> list[tuple[Path, Report]]:
        """One call for each culprit, since every function that calls a wrong rule is wrong."""
        found: dict[str, tuple[Path, Report]] = {}
        for name, pairs in list(self.reports.items()):
            for file, report in (pair for pair in pairs if pair[1].faults):
                found.setdefault(report.faults[0].culprit or name, (file, report))
        return list(found.values())

    @property
    def judged(self) -> set[str]:
        return {name for name, pairs in self.reports.items() if any(x.has_verdict for _, x in pairs)}

    @property
    def is_conclusive(self) -> bool:
        return bool(self.judged) and not self.is_interrupted

    def __str__(self) -> str:
        recording, judged = self.recording, self.judged
        primitives = {name for name, place in recording.rules.items() if not place}
        rules = (recording.rules.keys() & recording.reached) - primitives
        functions = {each.name for each in recording.cases} - rules
        lists = {
            "Rules and primitives that no call reached": sorted(recording.rules.keys() - recording.reached),
            **self._without_verdict((rules | functions) - judged),
        }
        counts = (
            f"{counted(len(self.faulty), 'fault')}. Checked {len(rules & judged)} of the "
            f"{counted(len(rules), 'custom rule')} that the tests call, and {len(functions & judged)} of "
            f"{counted(len(functions), 'public function')}."
        )
        listed = (textwrap.fill(f"{why}: {', '.join(names)}.", 110) for why, names in lists.items() if names)
        nothing = ["No call got a verdict, so nothing is known to hold."] * (not judged)
        return "\n\n".join([*self._faults(), *listed, *self._on_accepted(), counts, *nothing])

    def _on_accepted(self) -> Iterator[str]:
        """An entry is stale only if no call of its function needs it."""
        reports = [report for pairs in self.reports.values() for _, report in pairs]
        met = {x.id for report in reports for x in report.results if x.status == ACCEPTED}
        if met:
            yield f"Accepted: {counted(len(met), 'failing check')}."
        stale = (text for report in reports for text in report.stale if not any(x in text for x in met))
        yield from dict.fromkeys(stale)

    def _faults(self) -> Iterator[str]:
        for file, report in self.faulty:
            again = f"  To see it again: transfuzz check {shlex.quote(str(file))}"
            yield "\n\n".join([report.function, *report.described_faults(), again])

    def _without_verdict(self, names: set[str]) -> dict[str, list[str]]:
        found, kept = defaultdict[str, list[str]](list), {each.name for each in self.recording.cases}
        for name in sorted(names):
            fatal = [
                x.message for _, report in self.reports.get(name, ()) for x in report.results if x.is_fatal
            ]
            if fatal:
                found[fatal[0].partition(":")[0].replace("It is not", "Not").replace("It c", "C")].append(
                    name
                )
            elif name in self.unable:
                found["Its arguments give nothing to transform, or cannot be rebuilt"].append(name)
            else:
                found["There was no time for" if name in kept else "No small call could be kept of"].append(
                    name
                )
        return found


def check_all(
    recording: Recording, folder: Path, seconds: float, workers: int, say: Callable[[str], None]
) -> Verdicts:
    """Only the files of faults stay in `folder`."""
    verdicts, deadline, stop = (
        Verdicts(recording, accepted.read().reasons),
        time.monotonic() + seconds,
        threading.Event(),
    )
    waiting = SimpleQueue[tuple[Case, Path]]()
    for case, turn in _in_order(recording):
        waiting.put((case, folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', case.name)}_{turn + 1}.py"))
    say(f"transfuzz: checking {counted(waiting.qsize(), 'recorded call')} for up to {seconds:g} s")
    lines = [time.monotonic()]  # when each line of progress was due

    def work(_: int) -> None:
        with WorkerExecutor(Target(), _TIMEOUT, stop) as executor, contextlib.suppress(Empty):
            while (now := time.monotonic()) < deadline and not stop.is_set():
                case, file = waiting.get_nowait()
                if not any(report.faults for _, report in verdicts.reports.get(case.name, ())):
                    share = 3 * workers * (deadline - now) / (waiting.qsize() + 1)
                    executor.deadline = min(deadline, now + max(share, _AT_LEAST))
                    _check(case, file, executor, verdicts)
                if now > (said := lines[-1]) + _BETWEEN_LINES:
                    lines.append(said + _BETWEEN_LINES)
                    faults = counted(len(verdicts.faulty), "fault")
                    say(f"  {faults} so far, and {counted(waiting.qsize(), 'call')} to go")

    try:
        with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(recording.path)):
            list(in_parallel(work, range(workers), workers, stop))
    except KeyboardInterrupt:
        verdicts.is_interrupted = True
    return verdicts


def _in_order(recording: Recording) -> Sequence[tuple[Case, int]]:
    """Each call, with its number among those of its function. Every rule has a turn before any has two."""
    by_name = defaultdict[str, dict[str, Case]](dict)
    for case in recording.cases:
        by_name[case.name].setdefault(case.text, case)
    turns = [(case, turn) for own in by_name.values() for turn, case in enumerate([*own.values()][:_CALLS])]
    return sorted(turns, key=lambda pair: (pair[0].name not in recording.rules, pair[1], pair[0].size))


def _check(case: Case, file: Path, executor: WorkerExecutor, verdicts: Verdicts) -> None:
    """A rule gets all checks, and another function the most telling."""
    report = Report(case.name, accepted=verdicts.accepted)
    write_text(file, case.text)
    try:
        executor.open(str(file), CASE, Options())
        verdicts.reports[case.name].append((file, report))
        steps = plan.steps if case.name in verdicts.recording.rules else plan.first_steps
        run_checks(executor, executor.options, report, steps=steps(executor.signature, executor.options))
    except UserError as error:
        verdicts.unable[case.name] = str(error)
    if not report.faults:
        file.unlink()
