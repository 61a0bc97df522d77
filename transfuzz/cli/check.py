"""`transfuzz check`."""

import contextlib
import json
import math
import re
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
from packaging.version import Version

from transfuzz import accepted
from transfuzz.campaign.check_executor import AgainstBase, WorkerExecutor, cases_in
from transfuzz.checking.declarations import SKIPPABLE, Misuse, Options
from transfuzz.checking.driver import run_checks
from transfuzz.checking.results import Report
from transfuzz.cli import options
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.environments.extras import Extras, from_script
from transfuzz.errors import UserError
from transfuzz.execution.cases import split
from transfuzz.execution.pool import in_parallel
from transfuzz.execution.target import Identity, Target
from transfuzz.files import read_text
from transfuzz.report.check_matrix import Cell, print_matrix
from transfuzz.report.check_progress import CheckProgress
from transfuzz.report.console import plain_console, warn

FORMAT = 1


@dataclass
class _Job:
    """One function on one JAX."""

    case: str
    version: Version | None
    report: Report  # which grows as the checks run
    identity: Identity | None = None
    cell: Cell | None = None  # once it has ended


@click.command()
@click.argument("references", nargs=-1, required=True, metavar="FILE_OR_MODULE[:NAME]...")
@click.option(
    "--state",
    multiple=True,
    metavar="ARGUMENT[=KEY]",
    help="It is a step function, and gives this argument back, at result[KEY].",
)
@click.option("--static", multiple=True, metavar="PATH", help="Never trace this argument, or part of one.")
@click.option(
    "--domain", multiple=True, metavar="BOUNDS", help="Where it works: 'x > 0', '0 < p < 1' or 'a fixed'."
)
@click.option("--ignore", multiple=True, metavar="PATH", help="Leave out this part of the result.")
@click.option("--skip", multiple=True, type=click.Choice(SKIPPABLE), help="It is not meant to support this.")
@click.option("--surrogate", is_flag=True, help="Its derivative rule differs from the true one on purpose.")
@click.option(
    "--rtol", type=float, default=0, metavar="X", help="Its own accuracy, if that is less than its dtype's."
)
@click.option(
    "--budget",
    callback=options.duration,
    metavar="DURATION",
    help="Then run generated programs that call it for this long.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Decides those.")
@click.option(
    "--time",
    "seconds",
    callback=options.duration,
    metavar="DURATION",
    help="Stop all checks after this long.",
)
@click.option(
    "--against",
    metavar="BASE",
    help="Report only what works on this base: a JAX, an interpreter, or a library such as 'mylib==1.2'.",
)
@options.accepted
@options.timeout("120s", "The CPU time after which one check counts as hanging.")
@options.how_many_workers("How many functions are checked at once.  [default: one per core]")
@which_jax("The JAX to check it on; repeat it for a matrix.  [default: the installed one]")
@options.as_json
def check(
    references: tuple[str, ...],
    timeout: float,
    workers: int | None,
    choice: Choice,
    as_json: bool,
    budget: float | None,
    seconds: float | None,
    against: str | None,
    accepted_file: Path | None,
    **declared: Any,
) -> int:
    """Check your own functions under every composition of transformations.

    NAME is a function of no arguments that returns (fn, example_args). Without one, all such are checked.
    A script that has none is run, and the calls that it hands to grad, vmap and jit are checked.
    """
    deadline = time.monotonic() + (seconds or math.inf)
    try:
        chosen = Options.of(budget=budget or 0, **declared)
    except Misuse as error:
        raise UserError(str(error)) from error
    reasons = accepted.read(accepted_file).reasons
    versions: list[Version | None] = [*choice.versions()] or [None]
    cases = list(dict.fromkeys(x for each in references for x in _cases(each, choice, versions[-1], timeout)))
    is_matrix = len(versions) > 1 or len(references) > 1 or not split(references[0])[1]
    console = plain_console(stderr=as_json)
    jobs = [_Job(case, version, Report(case, accepted=reasons)) for case in cases for version in versions]
    answers = []

    def show(job: _Job) -> None:
        if isinstance(job.cell, UserError):
            if not is_matrix:
                raise job.cell
            warn([f"{job.case}{f' on JAX {job.version}' if job.version else ''}: {job.cell}"])
        elif job.cell and job.identity:
            console.print(f"{job.cell}\n\nChecked on {job.identity}." + "\n" * is_matrix)
            answers.append(_as_json(job.cell, job.identity))

    waiting, stop = deque(jobs), threading.Event()
    workers = min(workers or options.all_workers(choice.device), len(jobs))
    run = _Runs(choice, chosen, timeout, stop, against, deadline, workers, len(jobs)).run
    with contextlib.suppress(KeyboardInterrupt), CheckProgress([job.report for job in jobs]) as progress:
        for _ in in_parallel(run, jobs, workers, stop):
            with progress.paused():
                show(waiting.popleft())
    for job in waiting:
        job.cell = job.cell or (job.report if job.report.results else None)
        show(job)
    rows = {case: [job.cell for job in jobs if job.case == case] for case in cases}
    if is_matrix:
        print_matrix(console, [str(version or "") for version in versions], rows)
    if as_json and (answers or is_matrix):
        click.echo(json.dumps({"format": FORMAT, "matrix": answers} if is_matrix else answers[0], indent=2))
    return _exit_status([cell for cells in rows.values() for cell in cells], is_interrupted=bool(waiting))


def _cases(reference: str, choice: Choice, version: Version | None, timeout: float) -> list[str]:
    source, name = split(reference)
    if name:
        return [reference]
    names, left_out = cases_in(_target(source, choice, version), source, timeout)
    warn(f"not checked: {each}" for each in left_out)
    return [f"{source}:{each}" for each in names]


def _needed(source: str) -> Extras:
    return from_script(Path(source), read_text(Path(source))) if source.endswith(".py") else Extras()


def _target(source: str, choice: Choice, version: Version | None) -> Target:
    return choice.target(version, _needed(source)).on_next_card()


@dataclass
class _Runs:
    choice: Choice
    chosen: Options
    timeout: float
    stop: threading.Event
    against: str | None
    deadline: float
    workers: int
    left: int  # jobs that have not begun, which share the time that is left

    def run(self, job: _Job) -> None:
        source, name = split(job.case)
        turns, self.left = math.ceil(self.left / self.workers), self.left - 1
        try:
            with contextlib.ExitStack() as stack:
                ours = self._opened(_target(source, self.choice, job.version), source, name, stack)
                base = self.against and self._opened(self._base(source, job.version), source, name, stack)
                job.identity, now = ours.identity, time.monotonic()
                ours.deadline = now + (self.deadline - now) / turns
                run_checks(AgainstBase(ours, base) if base else ours, ours.options, job.report, ours.programs)
            job.cell = job.report
        except UserError as error:
            job.cell = None if self.stop.is_set() else error

    def _opened(self, target: Target, source: str, name: str, stack: contextlib.ExitStack) -> WorkerExecutor:
        executor = stack.enter_context(WorkerExecutor(target, self.timeout, self.stop))
        executor.open(source, name, self.chosen)
        return executor

    def _base(self, source: str, version: Version | None) -> Target:
        """Another version of a library goes with the JAX under test, and with all else of `--with`."""
        assert self.against
        if not (pinned := re.match(r"\s*([A-Za-z][\w.-]*)\s*(==|<|~=)", self.against)):
            return self.choice.base_target(self.against, _needed(source))
        own = re.compile(rf"(?i)[./].*|{re.escape(pinned[1])}\b.*")  # by its name, or as a folder
        packages = *(each for each in self.choice.packages if not own.fullmatch(each)), self.against
        return _target(source, replace(self.choice, packages=packages), version)


def _as_json(report: Report, identity: Identity) -> dict[str, Any]:
    about = {"format": FORMAT, "jax": identity.jax, "jaxlib": identity.jaxlib, "device": identity.device}
    return about | report.as_json()


def _exit_status(cells: Sequence[Cell | None], *, is_interrupted: bool) -> int:
    if any(isinstance(cell, Report) and cell.faults for cell in cells):
        return 1
    if is_interrupted:
        raise UserError("interrupted, with no fault so far")
    if broken := sum(isinstance(cell, UserError) for cell in cells):
        raise UserError(f"{broken} of {len(cells)} could not run")
    reports = [cell for cell in cells if isinstance(cell, Report)]
    is_cut_short = any(x.unreached or any(result.is_fatal for result in x.results) for x in reports)
    if is_cut_short and not any(report.has_verdict for report in reports):
        raise UserError("no transformation was checked, so nothing is known to hold")
    return 0
