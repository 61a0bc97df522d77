"""`transfuzz check`."""

import contextlib
from pathlib import Path
from typing import Any

import click

from transfuzz.checking.driver import run_checks
from transfuzz.checking.options import SKIPPABLE, Misuse, Options
from transfuzz.checking.results import Report
from transfuzz.cli import options
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.environments.extras import from_script
from transfuzz.errors import UserError
from transfuzz.execution.check_executor import WorkerExecutor
from transfuzz.files import read_text
from transfuzz.printable import printable
from transfuzz.results import records

FORMAT = 1


@click.command()
@click.argument("reference", metavar="FILE_OR_MODULE:NAME")
@click.option(
    "--state",
    multiple=True,
    metavar="ARGUMENT[=KEY]",
    help="It is a step function, and gives this argument back, at result[KEY].",
)
@click.option("--static", multiple=True, metavar="PATH", help="Never trace this argument, or part of one.")
@click.option("--skip", multiple=True, type=click.Choice(SKIPPABLE), help="It is not meant to support this.")
@click.option("--surrogate", is_flag=True, help="Its derivative rule differs from the true one on purpose.")
@click.option(
    "--rtol", type=float, default=0, metavar="X", help="Its own accuracy, if that is less than its dtype's."
)
@click.option(
    "--budget",
    callback=options.duration,
    metavar="DURATION",
    help="Then try deeper compositions for this long.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Decides those.")
@options.timeout("120s", "The CPU time after which one check counts as hanging.")
@which_jax("The JAX to check it on.  [default: the installed one]")
@options.as_json
def check(
    reference: str, timeout: float, choice: Choice, as_json: bool, budget: float | None, **declared: Any
) -> int:
    """Check your own function under every composition of transformations.

    NAME is a function of no arguments that returns (fn, example_args).
    """
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise UserError(f"{reference!r} is not FILE_OR_MODULE:NAME, such as tests/cases.py:my_step")
    is_file = source.endswith(".py")
    if not is_file and "/" in source:
        raise UserError(f"{source} is neither a .py file nor the name of a module")
    needed = from_script(Path(source), read_text(Path(source))) if is_file else None
    try:
        chosen = Options.of(budget=budget or 0, **declared)
    except Misuse as error:
        raise UserError(str(error)) from error
    target, report = choice.target(choice.version(), needed).on_next_card(), Report(reference)
    with WorkerExecutor(target, source, name, chosen, timeout) as executor:
        identity, is_whole = executor.identity, False
        try:
            with contextlib.suppress(KeyboardInterrupt):
                run_checks(executor, chosen, report)
                is_whole = True
        finally:
            if is_whole or report.faults:
                click.echo(printable(f"{report}\n\nChecked on {identity}."), err=as_json)
    if not is_whole and not report.faults:
        raise UserError(f"interrupted, with no fault in {len(report.results)} checks")
    if as_json:
        about = {"format": FORMAT, "jax": identity.jax, "jaxlib": identity.jaxlib, "device": identity.device}
        click.echo(records.dumps(about | report.as_json()), nl=False)
    return int(bool(report.faults))
