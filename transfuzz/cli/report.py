"""`transfuzz report`."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from transfuzz.cli import options, outcome
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.cli.report_script import report_script
from transfuzz.errors import UserError
from transfuzz.files import write_text
from transfuzz.known.header import BUNDLED
from transfuzz.report import draft
from transfuzz.report.console import plain_console, warn
from transfuzz.report.contents import Contents
from transfuzz.report.digest import digest
from transfuzz.report.junit import junit
from transfuzz.results import records
from transfuzz.results.recording import folder_of
from transfuzz.spelling import counted


def _file(*names: str, default: str) -> Callable[[options.Command], options.Command]:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(*names, type=kind, metavar="FILE", help=f"Write this in place of DIR/{default}.")


class _Subject(click.Path):
    """A path, or else the name of a bundled regression file."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        bundled = BUNDLED / f"{str(value).removesuffix('.py')}.py"
        is_name = not os.path.exists(value) and os.path.isfile(bundled) and bundled.parent == BUNDLED  # noqa: PTH110, PTH113
        return super().convert(bundled if is_name else value, param, ctx)


@click.command()
@click.argument("folder", type=_Subject(exists=True, path_type=Path), metavar="DIR|SCRIPT")
@_file("--html", "--out", "page", default="report.html")
@_file("--junit", "xml", default="junit.xml")
@_file("--markdown", default="report.md")
@which_jax("The JAX on which to run a SCRIPT.  [default: the installed one]")
@options.as_json
def report(
    folder: Path,
    page: Path | None,
    xml: Path | None,
    markdown: Path | None,
    choice: Choice,
    as_json: bool,
) -> int:
    """Write results as one HTML page, as JUnit XML and as Markdown, and draft a bug report for each finding.

    For a SCRIPT, such as a regression file or the name of a bundled one, it runs that and prints a draft, or
    writes it to --markdown. It sends nothing anywhere.
    """
    if folder.is_file() and folder.suffix in (".py", ".ipynb"):
        if options.was_typed("page") or options.was_typed("xml"):
            raise UserError("--html and --junit are for a folder of results; a script's draft is Markdown")
        return report_script(folder, choice, markdown if options.was_typed("markdown") else None, as_json)

    from transfuzz.report.html import html  # slow to import

    folder = folder.parent if folder.is_file() and folder.name == records.SUMMARY else folder
    contents = Contents.open(folder)
    for found in [contents.state.identity.device] if contents.state else [c.device for c in contents.columns]:
        options.check_device(found, None if options.is_default("device") else choice.device)
    chosen = {"html": (page, "report.html", html), "junit": (xml, "junit.xml", junit)}
    chosen["markdown"] = markdown, "report.md", digest
    named = [path for path, _, _ in chosen.values() if path]
    console = plain_console(stderr=as_json or Path("/dev/stdout") in named)

    def write(path: Path, text: str) -> bool:
        """Whoever names a file elsewhere may have a folder that is read-only."""
        try:
            write_text(path, text)
        except UserError as error:
            if path in named or not named:
                raise
            warn([error])
            return False
        return True

    files: dict[str, str | None] = dict.fromkeys(chosen)
    for name, (given, default, render) in chosen.items():
        if write(path := given or folder / default, render(contents)):
            files[name] = str(path)
            console.print(f"Wrote {path}")
    drafts = []
    for finding in (each for each in contents.account.findings if not each.case.test.calls_users_function):
        # One that was in triage when its campaign was killed has no folder. The page has its draft.
        path = folder / folder_of(finding) / draft.FILE
        if path.parent.is_dir() and write(path, draft.draft(contents, finding)):
            drafts.append(path)
    if drafts:
        pattern = folder / records.FINDINGS / "*" / draft.FILE
        console.print(f"Wrote {counted(len(drafts), 'draft')} for JAX's bug form: {pattern}")
        console.print("File only a few, each in your own words: JAX's contributing guide asks for that.")
    if as_json:
        damaged = [str(each.path) for each in contents.damage]
        click.echo(json.dumps({**files, "drafts": list(map(str, drafts)), "damaged": damaged}, indent=2))
    warn(contents.flaws[len(contents.damage) :])
    outcome.fail_if_damaged(contents.damage)
    return 0
