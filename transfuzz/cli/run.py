"""`transfuzz run`."""

import contextlib
import json
import secrets
import time
from functools import partial
from pathlib import Path

import click

from transfuzz.campaign import controller, lane
from transfuzz.campaign.state import Campaign, Plan
from transfuzz.cli import options
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.errors import UserError
from transfuzz.known.header import load_all
from transfuzz.known.regression import recognise
from transfuzz.report.folder import ResultsFolder, summary
from transfuzz.report.terminal import LiveProgress, plain_console, print_summary
from transfuzz.targets.process import identify
from transfuzz.triage.ledger import Ledger

_DEFAULT_SECONDS = 600


@click.command()
@click.option(
    "--time",
    "seconds",
    callback=options.duration,
    metavar="DURATION",
    help="Stop after 90, 90s, 10m or 2h, shrinking included.  [default: 10m, unless --programs is given]",
)
@click.option("--programs", type=click.IntRange(min=1), metavar="N", help="Stop after N programs.")
@click.option("--seed", type=int, metavar="N", help="Decides the programs.  [default: a fresh one]")
@options.workers
@click.option("--ignore-known", is_flag=True, help="Report known bugs as new.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder for the results.  [default: one under transfuzz-results/]",
)
@options.timeout("30s", "The CPU time after which an execution is suspected of hanging.")
@which_jax("The JAX to test.  [default: the installed one]")
@options.device
@options.as_json
def run(
    seconds: float | None,
    programs: int | None,
    seed: int | None,
    workers: int,
    ignore_known: bool,
    out: Path | None,
    timeout: float,
    choice: Choice,
    device: str,
    as_json: bool,
) -> int:
    """Generate programs, judge them, and shrink those that fail."""
    before = lane.cpu_seconds()
    target = choice.target(choice.version(), device)
    start, installing = time.monotonic(), lane.cpu_seconds() - before  # which is no part of the campaign
    seed = secrets.randbelow(10**9) if seed is None else seed
    seconds = _DEFAULT_SECONDS if seconds is None and programs is None else seconds
    plan = Plan(target, seed, workers, timeout, seconds, programs)
    regressions = [] if ignore_known else load_all()
    identity = identify(plan.target)
    campaign = Campaign(plan, identity, Ledger(partial(recognise, regressions, identity)))
    campaign.seconds, campaign.cpu_seconds = time.monotonic() - start, lane.cpu_seconds() - installing
    folder = ResultsFolder(
        out or Path("transfuzz-results", f"{time.strftime('%Y%m%d-%H%M%S')}-{seed}"), campaign
    )
    breakdown = _fuzz(campaign, folder)
    print_summary(plain_console(stderr=as_json), campaign, folder.path)
    if as_json:
        click.echo(json.dumps(summary(campaign), indent=2))
    if breakdown and breakdown.traceback:
        folder.write(Path("traceback.txt"), breakdown.traceback)
        raise UserError(f"{breakdown}; please report it with {folder.path / 'traceback.txt'}")
    if breakdown:
        raise UserError(str(breakdown))
    if campaign.programs == campaign.inconclusive.total():
        raise UserError(
            "no program was judged" + ("" if campaign.interrupted else "; allow more time or programs")
        )
    return int(campaign.has_new_findings)


def _fuzz(campaign: Campaign, folder: ResultsFolder) -> controller.Breakdown | None:
    try:
        with LiveProgress(campaign) as progress, contextlib.closing(controller.run(campaign)) as events:
            for finding in events:
                if finding:
                    folder.save([finding])
                progress.show(finding)
    except controller.Breakdown as breakdown:
        return breakdown
    finally:
        folder.save(campaign.ledger.findings + campaign.ledger.unconfirmed)
    return None
