"""`transfuzz history`."""

import json
from pathlib import Path

import click
from packaging.version import Version

from transfuzz.bisection.bench import Bench, Trial
from transfuzz.bisection.version_spans import implicates_jax, ran, requirement, skipped
from transfuzz.cli import options, script_argument
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Skipped
from transfuzz.report.console import plain_console
from transfuzz.report.history_table import print_history, print_timeline, summary
from transfuzz.results import notes, records


@click.command(cls=script_argument.TakesCommand)
@script_argument.argument
@options.oldest
@options.newest
@options.match
@options.repeat
@options.script_timeout
@which_jax("Try only this one; repeat it for more.")
@options.script_workers
@options.as_json
def history(
    script: Path | None,
    oldest: str | None,
    newest: str | None,
    match: str | None,
    repeat: int,
    timeout: float,
    choice: Choice,
    workers: int | None,
    as_json: bool,
) -> int:
    """Try something on every release, and list those on which it fails."""
    given, catalog = script_argument.given(script), choice.catalog
    versions = _versions(choice, oldest, newest)
    trial = Trial(given.runnable, timeout, repeat, match)
    bench = Bench(
        catalog,
        trial,
        choice.extras + given.extras,
        workers or options.workers_for(given.runnable, choice.device),
    )
    console = plain_console(stderr=as_json)
    # Before an environment is built for each release.
    if isinstance(newest_ending := bench.endings(versions[-1:])[0], Skipped) and newest_ending.is_mistake:
        raise UserError(f"it cannot be tried on JAX {versions[-1]}: {newest_ending.reason}")
    bench.endings(versions)
    console.print()
    if not (endings := ran(bench.tried)):
        print_timeline(plain_console(stderr=True), bench.tried)
        raise UserError(f"no version could run it; on {versions[-1]}, {skipped(bench.tried)[versions[-1]]}")

    affected = [v for v, ending in endings.items() if trial.matches(ending)]
    whole = not (choice.jax or choice.python)
    excluding = requirement(
        [version for version in affected if version not in catalog.trees],
        [version for version in endings if version not in affected and version not in catalog.trees],
        from_oldest=whole and versions[0] <= catalog.releases()[0],
        to_newest=whole and versions[-1] >= catalog.releases()[-1],
    )
    excluding = excluding if implicates_jax(endings) else None
    print_history(console, bench.tried, affected, excluding)
    result = summary(bench.tried, affected, excluding)
    if as_json:
        click.echo(json.dumps(result, indent=2))
    notes.keep(given.runnable, records.HISTORY, choice.device, result)
    return 0


def _versions(choice: Choice, oldest: str | None, newest: str | None) -> list[Version]:
    if not (named := sorted(filter(None, [*choice.versions(), choice.python_version()]))):
        return choice.catalog.span(oldest, newest)
    if oldest or newest:
        raise UserError("give --jax, or --from and --to, not both")
    choice.catalog.check(named)
    return named
