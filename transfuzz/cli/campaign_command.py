"""What `run` and `sweep` share: their options, and carrying a campaign out."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from transfuzz.campaign import controller
from transfuzz.campaign.shard import Shard
from transfuzz.cli import options, outcome
from transfuzz.cli.campaign_setup import LATEST_FOLDER, Setup, set_up
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.cli.stored_options import Plan
from transfuzz.corpus import folder as corpus_folder
from transfuzz.errors import UserError
from transfuzz.report.console import plain_console
from transfuzz.report.terminal import LiveProgress, print_summary
from transfuzz.results import reading, records

_SAVE_SECONDS = 3  # of work, at most, that a kill costs; a finding is saved at once


def _shard(context: click.Context, parameter: click.Parameter, text: str | None) -> Shard | None:
    try:
        return None if text is None else Shard.parse(text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from error


_SHARED: list[Callable[..., Callable[..., int]]] = [
    click.option("--programs", type=click.IntRange(min=1), metavar="N", help="Stop after N programs."),
    options.min_programs,
    click.option("--shard", callback=_shard, metavar="K/N", help="Take only the Kth of every N programs."),
    options.workers,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--ignore-known", is_flag=True, help="Report known bugs as new."),
    options.baseline,
    options.accepted,
    options.out,
    click.option(
        "--resume",
        is_flag=False,
        flag_value=LATEST_FOLDER,
        metavar="[DIR]",
        help="Go on with the campaign in DIR, or in --out, or else with the latest.",
    ),
    options.timeout("30s", "The CPU time after which an execution is suspected of hanging."),
    click.option(
        "--memory",
        callback=options.size,
        metavar="SIZE",
        help="The memory at which a worker is stopped.  [default: 4G; 8G with a GPU]",
    ),
    which_jax("The JAX to test.  [default: the installed one]"),
    click.option(
        "--against",
        metavar="VERSION|CHECKOUT|REF|PYTHON",
        help="Report only what passes on this base. A git ref is one of the checkout that --jax names.",
    ),
    options.as_json,
]


def shared_options(command: Callable[..., int]) -> Callable[..., int]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def time_option(default: str) -> Callable[[options.Command], options.Command]:
    help = f"Stop after 90, 90s, 10m or 2h, shrinking included.  [default: {default}]"
    return click.option("--time", "seconds", callback=options.duration, metavar="DURATION", help=help)


def carry_out(
    seed: int | None,
    shard: Shard | None,
    scheduler: str | None,
    out: Path | None,
    resume: str | None,
    choice: Choice,
    as_json: bool,
    **planned: Any,
) -> int:
    with set_up(Plan.of(choice, **planned), choice.device, seed, shard, scheduler, out, resume) as setup:
        state, folder = setup.campaign.state, setup.folder
        trouble = _fuzz(setup)
        account = state.ledger.closing_account()
        try:
            summary = folder.save(state, account)
            _keep_additions(setup)
            corpus_folder.gather([folder.path], [Path(setup.plan.corpus)] if setup.plan.corpus else [])
        except UserError as error:
            raise UserError(f"{trouble or error}; {setup.how_to_resume}") from error
    lost = reading.lost(folder.path, account.findings)
    is_whole = (
        not (trouble or state.interrupted or lost)
        and state.tally.conclusive >= setup.plan.min_programs
        and not (account.is_undecided or setup.campaign.share.outstanding)
    )
    print_summary(plain_console(stderr=as_json), state, account, folder.path, setup.advice, is_whole=is_whole)
    if as_json:
        click.echo(records.dumps(summary), nl=False)
    if isinstance(trouble, controller.Breakdown) and trouble.traceback:
        folder.write("traceback.txt", trouble.traceback)
        raise UserError(f"{trouble}; please report it with {folder.path / 'traceback.txt'}")
    if trouble:
        raise UserError(f"{trouble}; {setup.how_to_resume}")
    outcome.fail_if_damaged(lost)
    if state.interrupted and not account.new:
        raise UserError(f"interrupted before its time or its programs were spent; {setup.how_to_resume}")
    if setup.campaign.share.outstanding and not account.new:
        raise UserError(
            f"its time ran out before a verdict on a program, which may hang; {setup.how_to_resume}"
        )
    return outcome.exit_status(state, account, setup.plan.min_programs)


def _fuzz(setup: Setup) -> UserError | None:
    """Gives what stopped it, if that was not its budget or its user."""
    campaign = setup.campaign
    saved_at = campaign.tally.seconds
    try:
        with (
            LiveProgress(campaign, setup.workers, setup.folder.path) as progress,
            contextlib.closing(controller.run(campaign, setup.lanes)) as events,
        ):
            for finding in events:
                if finding or campaign.tally.seconds >= saved_at + _SAVE_SECONDS:
                    _keep_additions(setup)
                    setup.folder.save(campaign.state, campaign.ledger.account())
                    saved_at = campaign.tally.seconds
                progress.show(finding)
    except UserError as error:
        return error
    return None


def _keep_additions(setup: Setup) -> None:
    """With the results. They go on to the folder of `--corpus` whenever a run of the campaign ends."""
    if additions := setup.campaign.state.additions:
        share = setup.campaign.share
        name = corpus_folder.file_of(share.seed, share.shard.number, share.shard.of)
        corpus_folder.keep(additions, name, setup.folder.path)
        additions.clear()
