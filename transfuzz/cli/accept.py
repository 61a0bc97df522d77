"""`transfuzz accept`."""

from pathlib import Path

import click

from transfuzz import accepted
from transfuzz.accepted import AcceptedCheck, AcceptedFinding
from transfuzz.checking.results import ID
from transfuzz.cli import options, outcome
from transfuzz.errors import UserError
from transfuzz.files import ACCEPTED, nearest
from transfuzz.known.acceptance import entry_for
from transfuzz.report.console import plain_console, warn
from transfuzz.results import reading, records
from transfuzz.results.headline import title
from transfuzz.triage.finding import Recurrence


@click.command()
@click.argument("findings", nargs=-1, required=True, metavar="FINDING...")
@click.option("--why", required=True, metavar="TEXT", help="The reason, for whoever reviews the file.")
@options.accepted
def accept(findings: tuple[str, ...], why: str, accepted_file: Path | None) -> int:
    """Record that a finding is intended, so that runs, sweeps and checks count it and stay green.

    FINDING is a finding's folder or id, or the id that `check` prints for a fault.
    """
    if not (why := " ".join(why.split())):
        raise UserError("--why is empty; say why the finding is intended")
    entries = [AcceptedCheck(why, x) if ID.fullmatch(x) else _of_a_campaign(x, why) for x in findings]
    file = accepted_file or nearest(ACCEPTED) or Path(ACCEPTED)
    accepted.add(file, entries)
    console = plain_console(stderr=False)
    for entry in entries:
        console.print(f"Accepted {entry.id if isinstance(entry, AcceptedCheck) else entry.title}")
    console.print(f"Wrote {file}. Commit it; later runs, sweeps and checks read it.")
    return 0


def _of_a_campaign(text: str, why: str) -> AcceptedFinding:
    finding = reading.finding_in(_folder(text))
    if finding.case.recurrence is not Recurrence.RELIABLE:
        raise UserError(f"{text} is {finding.case.recurrence}; only what fails every time can be accepted")
    if not finding.case.shrunk:
        warn([f"{text} is not fully shrunk, so its entry may cover no other program"])
    return entry_for(finding, title(finding.case), why)


def _folder(text: str) -> Path:
    """An id is looked for in the latest results that have it."""
    path = Path(text).parent if Path(text).is_file() else Path(text)
    latest_first = sorted(outcome.HOME.glob(f"*/{records.FINDINGS}"), reverse=True)
    for folder in (path, *(each / text for each in latest_first)):
        if (folder / records.PROGRAM).is_file():
            return folder
    if reading.holds_campaign(path):
        raise UserError(
            f"{text} holds a whole campaign; name one of the folders in {path / records.FINDINGS}"
        )
    raise UserError(f"{text} is neither a finding's folder, nor an id in {outcome.HOME} or from `check`")
