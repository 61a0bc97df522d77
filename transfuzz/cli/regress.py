"""`transfuzz regress`."""

import threading
from collections.abc import Sequence
from pathlib import Path

import click
from packaging.version import Version

from transfuzz.cli import options
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.errors import Unavailable, UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.pool import in_parallel
from transfuzz.execution.scripts.launcher import Launcher
from transfuzz.execution.target import Identity, Target
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import BUNDLED, files_among
from transfuzz.known.replay import Replay, Status, replay
from transfuzz.report import replays
from transfuzz.report.console import plain_console, warn
from transfuzz.results import matrix, records


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@options.script_timeout
@options.workers
@which_jax("The JAX to test; repeat it for a matrix.  [default: the installed one]")
@click.option(
    "--allow-fixed", is_flag=True, help="Take a bug that has been fixed for a notice, not a failure."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Add the results to this folder, for `transfuzz report`.",
)
@options.as_json
def regress(
    paths: tuple[Path, ...],
    timeout: float,
    workers: int | None,
    choice: Choice,
    allow_fixed: bool,
    out: Path | None,
    as_json: bool,
) -> int:
    """Run the repros of known bugs, against what is expected of this JAX.

    PATHS are regression files or folders of them; by default, those that come with transfuzz.
    """
    repros = _read(paths or (BUNDLED,))
    versions: list[Version | None] = [*choice.versions()] or [None]
    workers = workers or options.all_workers(choice.device)
    earlier, damage = matrix.read([out] if out else [])
    if damage:
        raise damage[0]
    targets = list(in_parallel(lambda version: choice.target(version).on_next_card(), versions, workers))
    identities = list(in_parallel(identify, targets, workers))

    launchers: dict[tuple[int, Target], Launcher] = {}  # for each thread

    def run(version: Version | None, identity: Identity, repro: Repro) -> Replay:
        try:
            target = choice.target(version, repro.extras).on_next_card()
        except Unavailable as error:  # with what this file alone asks for
            return Replay(repro.known, Status.SKIPPED, str(error))
        launcher = launchers.setdefault((threading.get_ident(), target), Launcher(target))
        return replay(repro, target, identity, timeout, launcher)

    console = plain_console(stderr=as_json)
    table = replays.Table(console, identities, [repro.known for repro in repros])
    cells = [(*column, each) for each in repros for column in zip(versions, identities, strict=True)]
    try:
        for result in in_parallel(lambda cell: run(*cell), cells, workers):
            table.add(result)
    finally:
        for launcher in launchers.values():
            launcher.__exit__()
    table.finish()
    if out:
        matrix.save(out, [*earlier, *table.columns])
    if as_json:
        click.echo(
            records.dumps({"matrix": table.columns} if len(choice.jax) > 1 else table.columns[0]), nl=False
        )
    if any(status.is_alarm or not allow_fixed for status in table.surprises):
        return 1
    if gaps := matrix.gaps(table.columns):
        raise UserError("; ".join(gaps))
    return 0


def _read(paths: Sequence[Path]) -> list[Repro]:
    for notebook in (each for path in paths for each in sorted(path.glob("*.ipynb"))):
        warn([f"{notebook} is a notebook, and is not run; export it as a script"])
    if not (repros := list(map(Repro.read, files_among(paths)))):
        raise UserError(f"no regression files in {', '.join(map(str, paths))}")
    for repro in repros:
        repro.script  # noqa: B018 (it refuses a file that Python cannot run)
    return repros
