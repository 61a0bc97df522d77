"""A campaign on the terminal: progress while it runs, and a summary at its end."""

import shlex
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from transfuzz.campaign.books import Books
from transfuzz.campaign.state import Campaign
from transfuzz.report.words import counted, coverage, remarks, seeds, shortened, standing, tally_of, title
from transfuzz.results.recording import folder_of
from transfuzz.results.records import REPRO
from transfuzz.triage.finding import Finding
from transfuzz.triage.ledger import Account
from transfuzz.triage.works_if import WORKS

_LOG_SECONDS = 15  # between progress lines, where there is no terminal to redraw
_LEGEND = "What failed. `a > b` is b inside a, and each repro.py is a script that shows the fault by itself."


def plain_console(*, stderr: bool) -> Console:
    """One that takes nothing for markup, and breaks no path across lines."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class LiveProgress:
    def __init__(self, campaign: Campaign, workers: int, folder: Path) -> None:
        self._campaign, self._workers, self._folder = campaign, workers, folder
        self._console = plain_console(stderr=True)
        columns = BarColumn(bar_width=20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self._bar = Progress(
            *columns, console=self._console, transient=True, disable=not self._console.is_terminal
        )
        self._task = self._bar.add_task("starting", total=1)
        self._announced = {finding.id for finding in campaign.ledger.findings}
        self._logged_at = campaign.tally.seconds

    def __enter__(self) -> Self:
        campaign, share = self._campaign, self._campaign.share
        facts = campaign.books.identity, seeds(campaign.books), counted(self._workers, "worker")
        self._console.print(f"Fuzzing {', '.join(map(str, facts))}, into {self._folder}")
        if share.started:
            done = f"{counted(campaign.tally.programs, 'program')} and {campaign.tally.seconds:.0f} s"
            spent = "; its time is spent, and a longer --time would go on" if campaign.is_out_of_time else ""
            self._console.print(f"Resuming after {done}{spent}")
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, finding: Finding | None) -> None:
        campaign, tally, ledger = self._campaign, self._campaign.tally, self._campaign.ledger
        if finding and finding.id not in self._announced:
            self._announced.add(finding.id)
            self._console.print(_headline(finding))
        new = sum(each.is_new for each in ledger.findings)
        status = f"{counted(tally.programs, 'program')}, {new} new, {len(ledger.findings) - new} known"
        status += f", {ledger.backlog} in triage" if ledger.backlog else ""
        done = max(
            tally.seconds / (campaign.budget.seconds or float("inf")),
            tally.programs / (campaign.programs_wanted or float("inf")),
        )
        self._bar.update(self._task, description=status, completed=min(done, 0.999))
        if self._bar.disable and tally.seconds >= self._logged_at + _LOG_SECONDS:
            self._logged_at = tally.seconds
            self._console.print(f"{tally.seconds:5.0f} s  {status}")


def print_summary(
    console: Console, books: Books, account: Account, folder: Path, python: str = "python", *, is_whole: bool
) -> None:
    """Unless it `is_whole`, finding nothing is no good news."""
    tally = books.tally
    findings = sorted(account.findings, key=lambda each: each.is_new) + account.unconfirmed
    if findings:
        console.print(f"\n{_LEGEND}", style="dim")
    for finding in findings:
        console.print()
        console.print(_headline(finding))
        console.print(f"  {finding.case.failure.signature} ({counted(finding.count, 'program')})")
        if cures := [change for change, result in finding.case.works_if.items() if result == WORKS]:
            console.print(f"  works {'; '.join(cures)}")
        console.print(f"  {folder / folder_of(finding) / REPRO}", style="dim")
    console.print(
        f"\n{'Interrupted after' if books.interrupted else 'Judged'} {counted(tally.programs, 'program')} "
        f"on {books.identity} in {tally.seconds:.0f} s ({tally.cpu_seconds:.0f} CPU s); "
        f"{tally.inconclusive.total()} inconclusive."
    )
    if tally.shortened:
        console.print(shortened(tally), style="dim")
    if tally.nested:
        console.print(coverage(tally), style="dim")
    if findings or (is_whole and tally.programs):
        console.print(tally_of(findings))
    console.print()
    if account.new:
        first = folder / folder_of(account.new[0])
        device = ["--device", "gpu"] if books.identity.device == "gpu" else []
        console.print(f"{counted(len(account.new), 'new finding')}. Next:", style="bold red")
        console.print(f"  1. See it fail: {shlex.join([python, str(first / REPRO)])}")
        console.print(f"  2. Find since when: {shlex.join(['transfuzz', 'bisect', str(first), *device])}")
        console.print(
            f"  3. Get a page and a draft report: {shlex.join(['transfuzz', 'report', str(folder)])}"
        )
        console.print(
            "  4. Try it on the newest JAX, then search https://github.com/jax-ml/jax/issues and report it."
        )
    elif is_whole:
        console.print("Nothing new.", style="bold green", end=" ")
        console.print("To search further, run again with a longer --time; each run takes a fresh seed.")
    if any(finding.is_new for finding in account.unconfirmed):
        console.print(
            "There was no time to confirm some failures in a fresh process. Run their repros to see."
        )
    console.print(f"Results are in {folder}.{_again(books, folder)}")


def _again(books: Books, folder: Path) -> str:
    if len(books.shares) != 1:
        return ""
    [share] = books.shares
    if books.interrupted:
        return f" To go on: {shlex.join(['transfuzz', 'run', '--resume', str(folder)])}"
    shard = f" --shard {share.shard}" if share.shard.of > 1 else ""
    programs = share.shard.index(max(share.started, 1) - 1) + 1
    focus = "".join(
        f" --{key} {','.join(books.options[key])}" for key in ("only", "without") if books.options.get(key)
    )
    fast = " --fast" if books.options.get("fast") else ""
    return f" For the same programs again: --seed {share.seed} --programs {programs}{shard}{focus}{fast}"


def _headline(finding: Finding) -> Text:
    word = standing(finding)
    label = ("NEW", "bold red") if word == "new" else (word, "yellow" if word == "unconfirmed" else "cyan")
    notes = remarks(finding) + ([finding.known] if finding.known else [])
    return Text.assemble(label, f" {title(finding)}", f" ({', '.join(notes)})" if notes else "")
