"""`transfuzz report` of a script."""

import json
import re
from pathlib import Path

import click

from transfuzz.cli.choice import Choice
from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.scripts.endings import OWN_MISTAKE, Failed
from transfuzz.execution.scripts.missing import passes_through_jax
from transfuzz.execution.scripts.spawn import TIMEOUT, Watch
from transfuzz.files import write_text
from transfuzz.known.given_repro import Repro
from transfuzz.known.variants import working_variant
from transfuzz.report.script_draft import script_draft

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
    text = str(script_draft(repro, ending, working_variant(repro, target, watch), identity))
    if out:
        write_text(out, text)
    if as_json:
        click.echo(json.dumps({"draft": text, "markdown": out and str(out)}, indent=2))
    elif not out:
        click.echo(text, nl=False)
    return 0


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
