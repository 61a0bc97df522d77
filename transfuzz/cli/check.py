"""`transfuzz check`."""

import contextlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from packaging.version import Version

from transfuzz.checking.declarations import SKIPPABLE, Misuse, Options
from transfuzz.checking.driver import run_checks
from transfuzz.checking.results import Report
from transfuzz.cli import options, outcome
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.environments.extras import from_script
from transfuzz.errors import UserError
from transfuzz.execution import callees
from transfuzz.execution.check_executor import WorkerExecutor, cases_in
from transfuzz.execution.target import Identity, Target
from transfuzz.files import read_text
from transfuzz.report.check_matrix import Cell, print_matrix
from transfuzz.report.terminal import plain_console
from transfuzz.results import records

FORMAT = 1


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
@options.timeout("120s", "The CPU time after which one check counts as hanging.")
@which_jax("The JAX to check it on; repeat it for a matrix.  [default: the installed one]")
@options.as_json
def check(
    references: tuple[str, ...],
    timeout: float,
    choice: Choice,
    as_json: bool,
    budget: float | None,
    **declared: Any,
) -> int:
    """Check your own functions under every composition of transformations.

    NAME is a function of no arguments that returns (fn, example_args). Without one, all such are checked.
    """
    try:
        chosen = Options.of(budget=budget or 0, **declared)
    except Misuse as error:
        raise UserError(str(error)) from error
    versions: list[Version | None] = [*choice.versions()] or [None]
    cases = list(dict.fromkeys(x for each in references for x in _cases(each, choice, versions[-1], timeout)))
    is_matrix = len(versions) > 1 or len(references) > 1 or not callees.split(references[0])[1]
    console = plain_console(stderr=as_json)
    rows: dict[str, list[Cell | None]] = {case: [None] * len(versions) for case in cases}
    answers = []
    with contextlib.suppress(KeyboardInterrupt):
        for case, (column, version) in itertools.product(cases, enumerate(versions)):
            report = Report(case)
            try:
                with _executor(case, choice, version, chosen, timeout) as executor:
                    try:
                        run_checks(executor, executor.options, report)
                        rows[case][column] = report
                    finally:
                        if rows[case][column] or report.faults:  # after an interruption, faults still count
                            rows[case][column] = report
                            console.print(f"{report}\n\nChecked on {executor.identity}." + "\n" * is_matrix)
                            answers.append(_as_json(report, executor.identity))
            except UserError as error:
                if not is_matrix:
                    raise
                rows[case][column] = error
                outcome.warn([f"{case}{f' on JAX {version}' if version else ''}: {error}"])
    if is_matrix:
        print_matrix(console, [str(version or "") for version in versions], rows)
    if as_json and (answers or is_matrix):
        click.echo(
            records.dumps({"format": FORMAT, "matrix": answers} if is_matrix else answers[0]), nl=False
        )
    return _exit_status([cell for cells in rows.values() for cell in cells])


def _cases(reference: str, choice: Choice, version: Version | None, timeout: float) -> list[str]:
    source, name = callees.split(reference)
    if name:
        return [reference]
    return [f"{source}:{each}" for each in cases_in(_target(source, choice, version), source, timeout)]


def _target(source: str, choice: Choice, version: Version | None) -> Target:
    needed = from_script(Path(source), read_text(Path(source))) if source.endswith(".py") else None
    return choice.target(version, needed).on_next_card()


def _executor(
    case: str, choice: Choice, version: Version | None, chosen: Options, timeout: float
) -> WorkerExecutor:
    source, name = callees.split(case)
    return WorkerExecutor(_target(source, choice, version), source, name, chosen, timeout)


def _as_json(report: Report, identity: Identity) -> dict[str, Any]:
    about = {"format": FORMAT, "jax": identity.jax, "jaxlib": identity.jaxlib, "device": identity.device}
    return about | report.as_json()


def _exit_status(cells: Sequence[Cell | None]) -> int:
    if any(isinstance(cell, Report) and cell.faults for cell in cells):
        return 1
    if None in cells:
        raise UserError("interrupted, with no fault so far")
    if broken := sum(isinstance(cell, UserError) for cell in cells):
        raise UserError(f"{broken} of {len(cells)} could not run")
    return 0
