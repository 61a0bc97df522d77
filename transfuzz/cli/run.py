"""`transfuzz run`."""

from typing import Any

import click

from transfuzz.cli import focus, options
from transfuzz.cli.campaign_command import carry_out, shared_options, time_option


@click.command()
@time_option("10m, unless --programs is given")
@click.option("--seed", type=int, metavar="N", help="Decides the programs.  [default: a fresh one]")
@click.option(
    "--fast/--no-fast",
    default=None,
    help="Really run only a sample and what looks wrong, or every program.  [default: fast, but for programs "
    "that reach changed or new lines]",
)
@click.option("--blind", is_flag=True, help="Draw only fresh programs: no corpus, and no aim at a change.")
@options.corpus("Start from this corpus too, and keep there what the campaign adds.")
@focus.option(
    "--only", "Draw only programs with one of these areas, constructs or ops, such as sharding,scan."
)
@focus.option("--without", "Never draw these.")
@click.option(
    "--op",
    "ops",
    multiple=True,
    metavar="FILE_OR_MODULE:NAME",
    help="Have each program call a function of yours. NAME returns (fn, example_args), as for check.",
)
@shared_options
def run(**given: Any) -> int:
    """Generate programs, judge them, and shrink those that fail."""
    return carry_out(**given)
