"""`transfuzz report`."""

import json
from collections.abc import Callable
from pathlib import Path

import click

from transfuzz.cli import options, outcome
from transfuzz.files import write_text
from transfuzz.report import draft
from transfuzz.report.digest import digest
from transfuzz.report.dossier import Dossier
from transfuzz.report.junit import junit
from transfuzz.report.terminal import plain_console
from transfuzz.report.words import counted
from transfuzz.results import records
from transfuzz.results.recording import folder_of


def _file(*names: str, default: str) -> Callable[[options.Command], options.Command]:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(*names, type=kind, metavar="FILE", help=f"Write this in place of DIR/{default}.")


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path), metavar="DIR")
@_file("--html", "--out", "page", default="report.html")
@_file("--junit", "xml", default="junit.xml")
@_file("--markdown", default="report.md")
@options.results_device
@options.as_json
def report(
    folder: Path,
    page: Path | None,
    xml: Path | None,
    markdown: Path | None,
    device: str | None,
    as_json: bool,
) -> int:
    """Write results as one HTML page, as JUnit XML and as Markdown, and draft a bug report for each finding.

    It sends nothing anywhere.
    """
    from transfuzz.report.html import html  # slow to import

    folder = folder.parent if folder.is_file() and folder.name == records.SUMMARY else folder
    dossier = Dossier.open(folder)
    for found in [dossier.books.identity.device] if dossier.books else [c.device for c in dossier.columns]:
        options.check_device(found, device)
    files = {
        "html": (page or folder / "report.html", html),
        "junit": (xml or folder / "junit.xml", junit),
        "markdown": (markdown or folder / "report.md", digest),
    }
    console = plain_console(stderr=as_json)
    for path, render in files.values():
        write_text(path, render(dossier))
        console.print(f"Wrote {path}")
    # A failure that was still in triage when its campaign was killed has no folder. The page has its draft.
    drafts = {folder / folder_of(each) / draft.FILE: each for each in dossier.account.findings}
    drafts = {path: finding for path, finding in drafts.items() if path.parent.is_dir()}
    for path, finding in drafts.items():
        write_text(path, draft.draft(dossier, finding))
    if drafts:
        pattern = folder / records.FINDINGS / "*" / draft.FILE
        console.print(f"Wrote {counted(len(drafts), 'draft')} for JAX's bug form: {pattern}")
    if as_json:
        result = {name: str(path) for name, (path, _) in files.items()}
        damaged = [str(each.path) for each in dossier.damage]
        click.echo(json.dumps({**result, "drafts": list(map(str, drafts)), "damaged": damaged}, indent=2))
    outcome.fail_if_damaged(dossier.damage)
    return 0
