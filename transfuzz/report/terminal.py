"""A campaign on the terminal: progress while it runs, and a summary at its end."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from transfuzz.bisection.repository import URL
from transfuzz.campaign.scheduler import Campaign
from transfuzz.campaign.state import CampaignState
from transfuzz.report import sweep_table
from transfuzz.report.console import plain_console
from transfuzz.report.words import (
    UNTESTED,
    all_clear,
    change_tested,
    coverage,
    news,
    only_counted,
    remarks,
    seeds,
    shortened,
    standing,
    tally_of,
    tested,
)
from transfuzz.results.caveats import caveats
from transfuzz.results.headline import curing_passes, headline
from transfuzz.results.page import works_if_rows
from transfuzz.results.recording import folder_of
from transfuzz.results.records import REPRO
from transfuzz.spelling import counted, some_of
from transfuzz.triage.finding import Finding
from transfuzz.triage.ledger import Account
from transfuzz.triage.works_if import WORKS

_LOG_SECONDS = 15  # between progress lines, where there is no terminal to redraw
_SUSPECTS = 3
_LEGEND = "The worst come first. `a > b` is b inside a, and each repro.py shows its fault by itself."


@dataclass(frozen=True)
class Advice:
    """What the commands that a summary recommends need, to meet the same JAX."""

    python: Sequence[str] = ("python",)
    bisect: Sequence[str] = ()


class LiveProgress:
    def __init__(self, campaign: Campaign, workers: int, folder: Path) -> None:
        self._campaign, self._workers, self._folder = campaign, workers, folder
        self._console = plain_console(stderr=True)
        columns = BarColumn(bar_width=20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self._bar = Progress(
            *columns, console=self._console, transient=True, disable=not self._console.is_terminal
        )
        self._task = self._bar.add_task("starting", total=1)
        self._announced = {finding.id for finding in campaign.ledger.findings + campaign.ledger.incomparable}
        self._logged_at = campaign.tally.seconds

    def __enter__(self) -> Self:
        campaign, share = self._campaign, self._campaign.share
        facts = tested(campaign.state), seeds(campaign.state), counted(self._workers, "worker")
        doing = "Sweeping" if campaign.tally.calls else "Fuzzing"
        self._console.print(f"{doing} {', '.join(map(str, facts))}, into {self._folder}")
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
            if not finding.known:
                self._console.print(_headline(finding))
        new = sum(each.is_new for each in ledger.findings)
        status = f"{counted(tally.programs, 'program')}, "
        if campaign.state.base:
            status += f"{news(campaign.state, new)}, {tally.preexisting} failing on the base too"
        else:
            status += f"{new} new, {len(ledger.findings) - new} known"
        status += f", {ledger.backlog} in triage" if ledger.backlog else ""
        status += ", past its time to finish that" if ledger.backlog and campaign.is_out_of_time else ""
        done = max(
            tally.seconds / (campaign.budget.seconds or float("inf")),
            tally.programs / (campaign.programs_wanted or float("inf")),
        )
        self._bar.update(self._task, description=status, completed=min(done, 0.999))
        if self._bar.disable and tally.seconds >= self._logged_at + _LOG_SECONDS:
            self._logged_at = tally.seconds
            self._console.print(f"{tally.seconds:5.0f} s  {status}")


def print_summary(
    console: Console, state: CampaignState, account: Account, folder: Path, advice: Advice, *, is_whole: bool
) -> None:
    """Unless it `is_whole`, finding nothing is no good news."""
    if account.new:
        console.print(f"\n{news(state, len(account.new))}.", style="bold red")
    elif is_whole:
        heading = all_clear(state, account)
        console.print(f"\n{heading}.", style="bold yellow" if heading == UNTESTED else "bold green")
    in_full = [each for each in account.findings + account.unconfirmed if each.is_new]
    if in_full:
        console.print(_LEGEND, style="dim")
    for finding in in_full:
        _print_finding(console, finding, folder)
    console.print()
    for caveat in caveats(state, account):
        console.print(f"Caveat: {caveat.text}", style="yellow")
    if any(finding.is_new for finding in account.unconfirmed):
        console.print("Some failures are unconfirmed: their repros were not run, or did not fail.")
    _print_totals(console, state, account, is_whole=is_whole)
    console.print()
    if account.new:
        _print_next_steps(console, state, account.new[0], folder, advice)
    elif is_whole:
        longer = "run again with a longer --time; each run takes a fresh seed"
        console.print(f"To search further, {'give another --seed' if state.tally.calls else longer}.")
    console.print(f"Results are in {folder}.{_again(state, folder)}")


def _print_finding(console: Console, finding: Finding, folder: Path) -> None:
    case = finding.case
    console.print()
    console.print(_headline(finding))
    console.print(f"  {case.failure.signature} ({counted(finding.count, 'program')})")
    if cures := [change for change, result in works_if_rows(case).items() if result == WORKS]:
        console.print(f"  works {'; '.join(cures)}")
    if case.passes:
        console.print(f"  {curing_passes(case)}")
    if case.suspects:
        console.print(f"  suspects: {', '.join(case.suspects[:_SUSPECTS])}")
    console.print(f"  {folder / folder_of(finding) / REPRO}", style="dim")


def _print_totals(console: Console, state: CampaignState, account: Account, *, is_whole: bool) -> None:
    tally, findings = state.tally, account.findings + account.unconfirmed + account.incomparable
    console.print(
        f"{'Interrupted after' if state.interrupted else 'Judged'} {counted(tally.programs, 'program')} "
        f"on {tested(state)} in {tally.seconds:.0f} s ({tally.cpu_seconds:.0f} CPU s); "
        f"{tally.inconclusive.total()} inconclusive."
    )
    if findings or (is_whole and tally.programs and not (tally.preexisting or tally.accepted)):
        console.print(tally_of(findings))
    if known := list(dict.fromkeys(each.known for each in findings if each.known)):
        console.print(f"Known: {some_of(known)}.", style="dim")
    for line in [*only_counted(state), *change_tested(tally).as_text()]:
        console.print(line)
    if tally.shortened:
        console.print(shortened(tally), style="dim")
    if tally.nested:
        console.print(coverage(tally), style="dim")
    if tally.calls:
        console.print("\n".join(["", *sweep_table.as_text(tally.table), sweep_table.headline(state)]))


def _print_next_steps(
    console: Console, state: CampaignState, first: Finding, results: Path, advice: Advice
) -> None:
    folder = str(results / folder_of(first))
    steps = [
        f"See it fail: {shlex.join([*advice.python, str(Path(folder, REPRO))])}",
        f"Find since when: {shlex.join(['transfuzz', 'bisect', folder, *advice.bisect])}",
        f"Get a page and a draft report: {shlex.join(['transfuzz', 'report', str(results)])}",
        f"If it is intended: {shlex.join(['transfuzz', 'accept', folder])} --why TEXT",
    ]
    if not state.base and first.case.test.calls_users_function:
        steps.append("It needs your op, so look at that function and its rules before blaming JAX.")
    elif not state.base:
        steps.append(f"Try it on the newest JAX, search {URL}/issues, and report it in your own words.")
    console.print("Next, for the first finding:", style="bold")
    for number, step in enumerate(steps, 1):
        console.print(f"  {number}. {step}")


def _again(state: CampaignState, folder: Path) -> str:
    if len(state.shares) != 1:
        return ""
    [share] = state.shares
    if state.tally.calls and not state.interrupted:
        return ""
    if state.interrupted:
        return f" To go on: {shlex.join(['transfuzz', 'run', '--resume', str(folder)])}"
    shard = f" --shard {share.shard}" if share.shard.of > 1 else ""
    programs = share.shard.index(max(share.started, 1) - 1) + 1
    focus = "".join(
        f" --{key} {','.join(state.options[key])}" for key in ("only", "without") if state.options.get(key)
    )
    focus += "".join(f" --op {shlex.quote(each)}" for each in state.options.get("ops") or ())
    fast = {True: " --fast", False: " --no-fast", None: ""}[state.options.get("fast")]
    fast += " --blind" * bool(state.options.get("blind"))
    return f" For the same programs again: --seed {share.seed} --programs {programs}{shard}{focus}{fast}"


def _headline(finding: Finding) -> Text:
    word = standing(finding)
    colour = "yellow" if word in ("unconfirmed", "incomparable") else "cyan"
    label = (word.upper(), "bold red") if word in ("new", "regression") else (word, colour)
    notes = remarks(finding)
    return Text.assemble(label, f" {headline(finding.case)}", f" ({', '.join(notes)})" if notes else "")
