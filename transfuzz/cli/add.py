"""`transfuzz add`."""

import json
import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import click

from transfuzz.bisection.bench import Bench, Trial
from transfuzz.bisection.version_spans import failed, ran
from transfuzz.cli import options, reduce
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.environments.extras import Extras
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Failed, Skipped
from transfuzz.files import write_text
from transfuzz.known.adoption import alone, measure
from transfuzz.known.given_repro import Repro
from transfuzz.known.regression import KINDS
from transfuzz.known.writing import measured, with_header
from transfuzz.report.console import plain_console, warn
from transfuzz.report.history_table import print_timeline, skipped_rows

_NUMBERED = re.compile(r"https://github\.com/[\w.-]+/([\w.-]+)/(?:issues|pull|discussions)/(\d+)")


def _issue(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    if number := re.fullmatch(r"(?:jax)?#?(\d+)", text.strip()):
        return f"https://github.com/jax-ml/jax/issues/{number[1]}"
    if not re.fullmatch(r"https?://\S+", text.strip()):
        raise click.BadParameter(f"{text!r} is neither a URL nor the number of an issue of JAX's.")
    return text.strip()


@click.command()
@click.argument("script", type=click.Path(exists=True, path_type=Path), metavar="SCRIPT | FINDING")
@click.option(
    "--issue", callback=_issue, metavar="URL", help="Where it was reported; for JAX, the number will do."
)
@click.option(
    "--kind", type=click.Choice(KINDS), help="A limitation if JAX's maintainers accept it.  [default: bug]"
)
@click.option("--name", help="Of the file.  [default: the issue's number and the script's name]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="regressions",
    show_default=True,
    metavar="DIR",
    help="The folder to write to.",
)
@click.option("--force", is_flag=True, help="Replace another file of that name.")
@click.option(
    "--reduce/--no-reduce",
    "reduces",
    default=None,
    help="Make it small first.  [default: ask, if it is long]",
)
@options.oldest
@options.newest
@options.script_timeout
@which_jax("One on which it fails.  [default: the one that the file names, or the installed]", extras=False)
@options.workers
@options.as_json
def add(
    script: Path,
    issue: str | None,
    kind: str | None,
    name: str | None,
    out: Path,
    force: bool,
    reduces: bool | None,
    oldest: str | None,
    newest: str | None,
    timeout: float,
    choice: Choice,
    workers: int | None,
    as_json: bool,
) -> int:
    """Turn a repro into a regression file, with the releases on which it fails.

    Given a regression file, it measures that again.
    """
    repro = Repro.read(script)
    if reduces or (reduces is None and reduce.is_long(repro) and _wants_it_reduced(repro)):
        target = choice.target(choice.version(), repro.extras)
        repro = replace(repro, text=reduce.on_defaults(repro.path, target).text, extras=Extras())
    repro.check_imports()
    known = repro.known
    regression = replace(
        known,
        path=out / f"{_name(name, repro, issue)}.py",
        source=issue or known.source,
        kind=kind or known.kind,
        patterns=known.patterns or tuple(filter(None, [repro.pattern()])),
    )
    _check_destination(regression.path, repro.path, force)
    catalog, named = choice.catalog, choice.version()
    versions = catalog.span(oldest, newest, yanked=True)
    claimed = repro.fails_on if repro.fails_on in versions and not choice.python else None
    last = versions[-1] if newest and not choice.python else None
    witness = choice.target(named or claimed or last, needed=repro.extras)
    elsewhere = any(device != choice.device for each in known.affected for device in each.devices)
    with alone(repro) as runnable:
        bench = Bench(
            catalog, Trial(runnable, timeout), repro.extras, workers or options.all_workers(choice.device)
        )
        endings = measure(
            bench, versions, witness, must_fail=bool(named or choice.python), fails_elsewhere=elsewhere
        )
    later = {each: Skipped("not tried") for each in catalog.releases() if newest and each > versions[-1]}
    regression = measured(regression, later | endings, choice.device)
    write_text(regression.path, with_header(regression, repro.body))

    console = plain_console(stderr=as_json)
    console.print()
    print_timeline(console, endings)
    if isinstance(next(iter(ran(endings).values())), Failed):
        console.print("\nIt fails on the oldest release that ran, so the header does not say where it began.")
    console.print(
        f"\nWrote {regression.path}. To run it: {shlex.join(['transfuzz', 'regress', str(regression.path)])}"
    )
    if as_json:
        affected = [str(version) for version in failed(endings)]
        result = {"file": str(regression.path), "affected": affected, "skipped": skipped_rows(endings)}
        click.echo(json.dumps(result, indent=2))
    return 0


def _wants_it_reduced(repro: Repro) -> bool:
    if sys.stdin.isatty():
        return click.confirm(f"{repro.path} is long. Reduce it first?", default=True, err=True)
    warn([f"{repro.path} is long; --reduce makes it small first"])
    return False


def _name(typed: str | None, repro: Repro, issue: str | None) -> str:
    """`regress` and pytest pass over a name that starts with an underscore or a dot."""
    name = re.sub(r"\W+", "_", (typed or repro.name).removesuffix(".py")).strip("_")
    if not name:
        raise UserError(
            f"{typed or repro.name!r} will not do as a name; give one of letters and digits with --name"
        )
    numbered = _NUMBERED.match(issue or "")
    if typed or not numbered or numbered[2] in name or repro.known.source:
        return name
    return f"{'' if numbered[1] == 'jax' else numbered[1]}{numbered[2]}_{name}"


def _check_destination(path: Path, script: Path, force: bool) -> None:
    """Before the measuring, which takes minutes."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"cannot write to {folder}")
    if path.exists() and not force and not path.samefile(script):
        raise UserError(f"{path} exists; choose another --name, or replace it with --force")
