"""`transfuzz report` of a script."""

import json
import re
from dataclasses import replace
from pathlib import Path

import click

from transfuzz.cli import reduce
from transfuzz.cli.choice import Choice
from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.scripts.endings import OWN_MISTAKE, Failed
from transfuzz.execution.scripts.missing import passes_through_jax
from transfuzz.execution.scripts.spawn import TIMEOUT, Watch
from transfuzz.execution.target import Target
from transfuzz.files import read_text, write_text
from transfuzz.known.adoption import alone
from transfuzz.known.given_repro import Repro
from transfuzz.known.recognition import recognise_script
from transfuzz.known.variants import working_variant
from transfuzz.reduce.reduction import Reduced
from transfuzz.report.console import warn
from transfuzz.report.script_draft import script_draft
from transfuzz.results import notes, records

_RAISE = re.compile(r"(?m)^ +raise .*\n(?: +[~^]+\n)?\w")  # as the last line of a traceback


def report_script(path: Path, choice: Choice, out: Path | None, as_json: bool) -> int:
    repro = Repro.read(path)
    if out and out.resolve() == path.resolve():
        raise UserError(f"--markdown {out} would replace the script")
    target, watch = choice.target(choice.version(), repro.extras), Watch(TIMEOUT)
    identity, ending = identify(target), repro.script.run(target, watch)
    why = _why_no_fault(ending, repro) if isinstance(ending, Failed) else str(ending)
    if why or not isinstance(ending, Failed):
        hint = f"; try --jax {repro.fails_on}" if repro.fails_on else ""
        raise UserError(f"{path} shows no fault of JAX {identity.jax} ({why}){hint}")
    kept = (notes.folder_of(repro.path) / name for name in records.NOTES)
    noted = {file.name: read_text(file) for file in kept if file.is_file()}
    if reduced := _reduced(repro, target):
        repro, known = replace(repro, text=reduced.text), reduced.known
        with alone(repro) as script:
            again = script.run(target, watch)
        ending = again if isinstance(again, Failed) else reduced.goal.failure
    else:
        known = None if repro.is_ours else recognise_script(repro.script, ending, identity, target)
    text = str(script_draft(repro, ending, working_variant(repro, target, watch), identity, known, noted))
    if out:
        write_text(out, text)
    if as_json:
        click.echo(json.dumps({"draft": text, "markdown": out and str(out)}, indent=2))
    elif not out:
        click.echo(text, nl=False)
    return 0


def _reduced(repro: Repro, target: Target) -> Reduced | None:
    try:
        return reduce.on_defaults(repro.path, target) if reduce.is_long(repro) else None
    except UserError as error:
        warn([f"the draft has the whole script, since {error}"])
        return None


def _why_no_fault(failure: Failed, repro: Repro) -> str | None:
    """A script shows a fault by failing inside JAX, or by a check of its own on what JAX gave."""
    if failure.lacks:
        return f"it lacks {failure.lacks}"
    if failure.mistake:
        return OWN_MISTAKE + failure.mistake
    if not repro.imports_a_library:
        return "it does not import JAX"
    is_expected = any(each.signature in failure.text for each in repro.known.affected)
    is_a_check = not re.match(r"(?!Assertion)\w+Error\b", failure.message) or _RAISE.search(failure.output)
    if is_expected or is_a_check or passes_through_jax(failure.output):
        return None
    return f"its own code raises {failure}; if that comes of a wrong result, assert the right one"
