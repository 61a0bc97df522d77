"""`transfuzz reduce`."""

import ast
import json
import math
import os
import shlex
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import click

from transfuzz.campaign.check_executor import WorkerExecutor, cases_in
from transfuzz.checking.declarations import Options
from transfuzz.checking.driver import run_checks
from transfuzz.checking.results import Report
from transfuzz.cli import options
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.environments.extras import Extras, from_script
from transfuzz.errors import UserError
from transfuzz.execution.scripts.spawn import TIMEOUT
from transfuzz.execution.target import Target
from transfuzz.files import read_text, write_text
from transfuzz.known.given_repro import Repro
from transfuzz.reduce import source
from transfuzz.reduce.reduction import Reduced, Reduction
from transfuzz.reduce.syntax import libraries, lines_of
from transfuzz.report.console import plain_console
from transfuzz.spelling import counted

_LONG = 25  # lines of code, past which a repro is worth reducing
_SECONDS = 300  # for another command's reduction


@click.command()
@click.argument("script", metavar="SCRIPT | NOTEBOOK | FILE::TEST")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The script to write.  [default: NAME_reduced.py]",
)
@click.option("--against", metavar="BASE", help="Keep it passing on this JAX or interpreter.")
@options.match
@click.option(
    "--time", "seconds", callback=options.duration, metavar="DURATION", help="Stop with the best so far."
)
@options.script_timeout
@options.how_many_workers("How many trials run at once.  [default: one per core]")
@which_jax("One on which it fails.  [default: the installed one]")
@options.as_json
def reduce(
    script: str,
    out: Path | None,
    against: str | None,
    match: str | None,
    seconds: float | None,
    timeout: float,
    workers: int | None,
    choice: Choice,
    as_json: bool,
) -> int:
    """Write a small script that fails in the same way, with only JAX and NumPy if it can."""
    deadline, (path, test) = time.monotonic() + (seconds or math.inf), source.split(script)
    text, out = source.as_script(script), out or Path(f"{path.stem}_reduced.py")
    if out.exists() and out.samefile(path):
        raise UserError(f"--out {out} would replace the script")
    needed = Extras() if source.is_notebook(path) else from_script(path, read_text(path))
    needed += Extras(("pytest",) if test and "pytest" in libraries(ast.parse(text)) else ())
    target, say = choice.target(choice.version(), needed), plain_console(stderr=True).print
    base = choice.base_target(against, needed) if against else None
    workers = workers or options.all_workers(choice.device)
    wrong_lines = partial(_wrong_lines, target, timeout, path.parent)
    reduction = Reduction(
        target, timeout, workers, deadline, say, wrong_lines, base, match, partial(write_text, out)
    )
    try:
        reduced = reduction.of(text, path.parent)
    except UserError as error:
        raise UserError(f"{script}: {error}") from error
    before, after, left = lines_of(text), lines_of(reduced.text), libraries(ast.parse(reduced.text))
    needs = f"still needs {', '.join(left)}" if left else "needs only JAX and NumPy"
    trials = counted(reduced.trials, "trial")
    lines = [
        f"\nWrote {out}: {counted(after, 'line')} of {before}, after {trials}. It {needs}.",
        *["It was stopped early, so reducing it again may take more out."] * (not reduced.is_finished),
        *map(str, filter(None, [reduced.known])),
        f"For a draft of a report: {shlex.join(['transfuzz', 'report', str(out)])}",
    ]
    plain_console(stderr=as_json).print("\n".join(lines))
    if as_json:
        facts = {"file": str(out), "lines": after, "lines_before": before, "libraries": left}
        known = reduced.known.bug.name if reduced.known and reduced.known.is_cured else None
        facts |= {"failure": str(reduced.goal.failure), "known": known, "trials": reduced.trials}
        click.echo(json.dumps(facts | {"finished": reduced.is_finished}, indent=2))
    return 0


def is_long(repro: Repro) -> bool:
    """Findings and regression files are as small as they can be."""
    return not repro.is_ours and lines_of(repro.body) > _LONG


def on_defaults(path: Path, target: Target) -> Reduced:
    """For the commands that take a repro."""
    say, deadline = plain_console(stderr=True).print, time.monotonic() + _SECONDS
    say(f"Reducing {path} ...")
    workers, wrong_lines = (
        options.all_workers(target.device),
        partial(_wrong_lines, target, TIMEOUT, path.parent),
    )
    return Reduction(target, TIMEOUT, workers, deadline, say, wrong_lines).of(
        source.as_script(str(path)), path.parent
    )


def _wrong_lines(target: Target, timeout: float, home: Path, text: str) -> Iterator[int]:
    """Those at which `check` blames a derivative."""
    neighbours = os.pathsep.join(filter(None, [str(home.resolve()), os.environ.get("PYTHONPATH")]))
    with (
        tempfile.TemporaryDirectory(prefix="transfuzz-") as folder,
        mock.patch.dict(os.environ, PYTHONPATH=neighbours),
    ):
        (path := Path(folder, "script.py").resolve()).write_text(text, encoding="utf-8")
        try:
            names = [name for name in cases_in(target, str(path), timeout)[0] if name.startswith("grad_at")]
        except UserError:  # it hands no call to a transformation
            return
        for name in names:
            with WorkerExecutor(target, timeout, threading.Event()) as executor:
                executor.open(str(path), name, Options())
                run_checks(executor, executor.options, report := Report(name), executor.programs)
            places = (fault.called_at.rpartition(":") for fault in report.faults)
            yield from (int(line) for file, _, line in places if file == str(path))
