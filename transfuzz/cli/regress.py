"""`transfuzz regress`."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import click
from rich.text import Text

from transfuzz.cli import options
from transfuzz.errors import UserError
from transfuzz.known.header import BUNDLED, load_all
from transfuzz.known.replay import TIMEOUT, Replay, Status, replay
from transfuzz.report.terminal import plain_console
from transfuzz.targets.process import identify
from transfuzz.targets.target import Target


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@options.timeout(f"{TIMEOUT}s", "The CPU time after which a script counts as hanging.")
@options.workers
@options.python
@options.device
@options.as_json
def regress(
    paths: tuple[Path, ...], timeout: float, workers: int, python: str, device: str, as_json: bool
) -> int:
    """Run the repros of known bugs, against what is expected of this JAX.

    PATHS are regression files or folders of them; by default, those that come with transfuzz.
    """
    regressions = load_all(paths or [BUNDLED])
    if not regressions:
        raise UserError(f"no regression files in {', '.join(map(str, paths))}")
    target = Target(python, device)
    identity = identify(target)
    console = plain_console(stderr=as_json)
    replays = []
    with ThreadPoolExecutor(workers) as pool:
        for result in pool.map(lambda regression: replay(regression, target, timeout), regressions):
            replays.append(result)
            console.print(_line(result))
    counts = Counter(result.status for result in replays)
    console.print(f"\n{identity}: {', '.join(f'{counts[s]} {s}' for s in Status if counts[s])}.")
    if as_json:
        rows = [{"name": r.regression.name, "status": r.status, "message": r.message} for r in replays]
        click.echo(json.dumps({**asdict(identity), "regressions": rows}, indent=2))
    return int(any(status.is_surprise for status in counts))


def _line(result: Replay) -> Text:
    style = (
        "bold red" if result.status.is_surprise else "green" if result.status is Status.PASSES else "yellow"
    )
    message = f"\n{'':13}{result.message}" if result.message else ""
    return Text.assemble((f"{result.status:13}", style), result.regression.name, (message, "dim"))
