"""`transfuzz report` of a script."""

import json
from pathlib import Path

import click

from transfuzz.cli.choice import Choice
from transfuzz.errors import UserError
from transfuzz.execution.process import identify
from transfuzz.execution.scripts.endings import OWN_MISTAKE, Failed
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.files import write_text
from transfuzz.known.given_repro import Repro
from transfuzz.known.replay import TIMEOUT
from transfuzz.known.variants import working_variant
from transfuzz.report.script_draft import script_draft


def report_script(path: Path, choice: Choice, out: Path | None, as_json: bool) -> int:
    repro = Repro.read(path)
    if out and out.resolve() == path.resolve():
        raise UserError(f"--markdown {out} would replace the script")
    target, watch = choice.target(choice.version(), repro.extras), Watch(TIMEOUT)
    identity, ending = identify(target), repro.script.run(target, watch)
    if not isinstance(ending, Failed) or ending.lacks or ending.mistake:
        why = str(ending)
        if isinstance(ending, Failed):
            why = f"it lacks {ending.lacks}" if ending.lacks else f"{OWN_MISTAKE}{ending.mistake}"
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
