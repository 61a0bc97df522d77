"""A campaign on the terminal: progress while it runs, and a summary at its end."""

import shlex
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from transfuzz.campaign.state import Campaign
from transfuzz.program.anatomy import nesting
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.report.folder import repro_path
from transfuzz.triage.finding import Finding, Recurrence
from transfuzz.triage.works_if import WORKS

_LOG_SECONDS = 15  # between progress lines, where there is no terminal to redraw


def plain_console(*, stderr: bool) -> Console:
    """One that takes nothing for markup, and breaks no path across lines."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class LiveProgress:
    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._console = plain_console(stderr=True)
        columns = BarColumn(bar_width=20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self._bar = Progress(
            *columns, console=self._console, transient=True, disable=not self._console.is_terminal
        )
        self._task = self._bar.add_task("starting", total=1)
        self._announced: set[str] = set()
        self._logged_at = 0.0

    def __enter__(self) -> Self:
        plan = self._campaign.plan
        self._console.print(
            f"Fuzzing {self._campaign.identity}, seed {plan.seed}, {counted(plan.workers, 'worker')}"
        )
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, finding: Finding | None) -> None:
        campaign, plan, ledger = self._campaign, self._campaign.plan, self._campaign.ledger
        if finding and finding.id not in self._announced:
            self._announced.add(finding.id)
            self._console.print(_headline(finding))
        new = sum(each.known is None for each in ledger.findings)
        status = f"{counted(campaign.programs, 'program')}, {new} new, {len(ledger.findings) - new} known"
        status += f", {ledger.backlog} in triage" if ledger.backlog else ""
        done = max(
            campaign.seconds / (plan.seconds or float("inf")),
            campaign.programs / (plan.programs or float("inf")),
        )
        self._bar.update(self._task, description=status, completed=min(done, 0.999))
        if self._bar.disable and campaign.seconds >= self._logged_at + _LOG_SECONDS:
            self._logged_at = campaign.seconds
            self._console.print(f"{campaign.seconds:5.0f} s  {status}")


def print_summary(console: Console, campaign: Campaign, folder: Path) -> None:
    ledger = campaign.ledger
    verb = "Interrupted after" if campaign.interrupted else "Judged"
    console.print(
        f"\n{verb} {counted(campaign.programs, 'program')} "
        f"on {campaign.identity} in {campaign.seconds:.0f} s ({campaign.cpu_seconds:.0f} CPU s); "
        f"{campaign.inconclusive.total()} inconclusive."
    )
    new = [finding for finding in ledger.findings if finding.known is None]
    for finding in sorted(ledger.findings, key=lambda each: each.known is None) + ledger.unconfirmed:
        console.print()
        console.print(_headline(finding))
        console.print(f"  {finding.case.failure.signature} ({counted(finding.count, 'program')})")
        if cures := [change for change, result in finding.case.works_if.items() if result == WORKS]:
            console.print(f"  works {'; '.join(cures)}")
        console.print(f"  {folder / repro_path(finding)}", style="dim")
    console.print()
    if new:
        script = folder / repro_path(new[0])
        console.print(f"{counted(len(new), 'new finding')}. Next:", style="bold red")
        console.print(f"  1. See it fail: {shlex.join([campaign.plan.target.python, str(script)])}")
        console.print("  2. Read the README.md beside it, for the traceback and the 'works if' table.")
        console.print(f"  3. Find since when: {shlex.join(['transfuzz', 'bisect', str(script.parent)])}")
        console.print(
            "  4. Try it on the newest JAX, then search https://github.com/jax-ml/jax/issues and report it."
        )
    elif campaign.programs:
        console.print("Nothing new.", style="bold green", end=" ")
        console.print("To search further, run again with a longer --time; each run takes a fresh seed.")
    if any(finding.known is None for finding in ledger.unconfirmed):
        console.print(
            "There was no time to confirm some failures in a fresh process. Run their repros to see."
        )
    again = f"--seed {campaign.plan.seed} --programs {max(campaign.started, 1)}"
    console.print(f"Results are in {folder}. For the same programs again: {again}")


def _headline(finding: Finding) -> Text:
    case = finding.case
    if case.recurrence is Recurrence.UNCONFIRMED:
        label = Text("unconfirmed", "yellow")
    else:
        label = Text("known", "cyan") if finding.known else Text("NEW", "bold red")
    notes = [] if case.failure.execution == AS_WRITTEN else [case.failure.execution.name]
    if case.recurrence in (Recurrence.FLAKY, Recurrence.STATEFUL):
        notes.append(case.recurrence)
    notes += [] if case.shrunk else ["not fully shrunk"]
    notes += [finding.known] if finding.known else []
    remark = f" ({', '.join(notes)})" if notes else ""
    return Text.assemble(label, f" {case.failure.kind} in {nesting(case.program)}{remark}")
