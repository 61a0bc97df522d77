"""Writes a results folder, so that it is whole whenever the writer is killed.

The summary is the commit: it is written after every file that it names, and before any that it no
longer names is removed. Work since the last summary is simply done again.
"""

import contextlib
import fcntl
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Self

from transfuzz.campaign.state import CampaignState
from transfuzz.errors import UserError
from transfuzz.execution.target import Identity
from transfuzz.files import write_text
from transfuzz.results import recording, records
from transfuzz.results.page import page
from transfuzz.triage.finding import Case, Finding
from transfuzz.triage.ledger import Account
from transfuzz.triage.repro import script_of

_LOCK = ".lock"
_DRAFTS = ".*.[0-9]*.tmp"  # of `write_text`
_OURS = re.compile(r"[a-z-]+-[0-9a-f]{8}x*")


def is_vacant(path: Path) -> bool:
    """Of a campaign. `regress` may have been there, or a run that was killed before it wrote anything."""
    try:
        return all(
            each.name in (_LOCK, records.REGRESSIONS) or each.match(_DRAFTS) for each in path.iterdir()
        )
    except FileNotFoundError:
        return True
    except OSError as error:
        raise UserError(f"cannot write to {path}: {error.strerror}") from error


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        """Claims `path`, which no other command can then write a campaign to."""
        self.path = path
        self._written: dict[PurePath, Case] = {}
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock = (path / _LOCK).open("a")
        except OSError as error:
            raise UserError(f"cannot write to {path}: {error.strerror}") from error
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            self._lock.close()
            raise UserError(f"another transfuzz is writing to {path}") from error
        except OSError:
            pass  # some file systems of clusters have no locks
        for draft in path.rglob(_DRAFTS):
            draft.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.close()

    def save(self, state: CampaignState, account: Account) -> records.Summary:
        identity = state.identity
        findings = {
            recording.folder_of(each): each
            for each in (*account.findings, *account.unconfirmed, *account.incomparable)
        }
        pending = {
            PurePath(records.PENDING, f"{recording.pending_name(each)}.json"): each
            for each in account.pending
        }
        for place, finding in findings.items():
            if self._written.get(place) is not finding.case:
                self._write_finding(place, finding, identity)
        for place, sighting in pending.items():
            if place not in self._written:
                self._write_program(place, Finding(place.stem, sighting.case, sighting.at), identity)
        summary = recording.summary(state, account)
        self.write(records.SUMMARY, records.dumps(summary))
        self._written = {place: each.case for shelf in (findings, pending) for place, each in shelf.items()}
        self._sweep()
        return summary

    def write(self, place: PurePath | str, text: str) -> None:
        write_text(self.path / place, text)

    def set_aside(self, origin: Path, files: Iterable[Path]) -> None:
        """Keeps the findings with these damaged files of `origin`, so that their loss is not forgotten."""
        for file in files:
            *folders, name = file.relative_to(origin).parts
            if len(folders) == 2 and folders[0] != records.DAMAGED:  # a file of a finding
                file, name = file.parent, folders.pop()
            copy = self.path / records.DAMAGED / (folders[-1] if folders else "merged") / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not file.exists():
                copy.touch()
            elif not copy.exists():
                (shutil.copytree if file.is_dir() else shutil.copy)(file, copy)

    def _write_finding(self, place: PurePath, finding: Finding, identity: Identity) -> None:
        """The program goes last. If only the repro is new, the triage that made it is still pending."""
        script = script_of(finding.case, identity)
        self.write(place / records.REPRO, script)
        for name, text in {records.PAGE: page(finding, script, identity), **finding.notes}.items():
            self.write(place / name, text)
        self._write_program(place / records.PROGRAM, finding, identity)

    def _write_program(self, place: PurePath, finding: Finding, identity: Identity) -> None:
        self.write(place, records.dumps(recording.program_file(finding, identity), indent=0))

    def _sweep(self) -> None:
        """Removes what a later state has superseded, and what a killed writer has left."""
        for shelf in (records.FINDINGS, records.UNCONFIRMED, records.INCOMPARABLE):
            for folder in (self.path / shelf).glob("*/"):
                if _OURS.fullmatch(folder.name) and folder.relative_to(self.path) not in self._written:
                    shutil.rmtree(folder, ignore_errors=True)
        for file in (self.path / records.PENDING).glob("*"):
            if file.relative_to(self.path) not in self._written:
                with contextlib.suppress(OSError):
                    file.unlink()
        for shelf in (records.UNCONFIRMED, records.PENDING):
            with contextlib.suppress(OSError):  # it is not there, or not empty
                (self.path / shelf).rmdir()
