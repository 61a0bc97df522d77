"""Opens a results folder, as much of it as can be read."""

import ast
import contextlib
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from transfuzz import codec
from transfuzz.campaign.shard import Shard, terms_of
from transfuzz.campaign.state import CampaignState, Caveat, Share, Tally
from transfuzz.errors import UserError
from transfuzz.execution.target import Identity
from transfuzz.files import read_text
from transfuzz.oracle.signatures import with_whole_signature
from transfuzz.oracle.verdict import Failure
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS
from transfuzz.program.render import Source
from transfuzz.program.render.on_mesh import SET_DEVICES
from transfuzz.results import records
from transfuzz.results.recording import folder_of
from transfuzz.results.records import Damaged, Earlier, Entry, ProgramFile, Summary
from transfuzz.sweep.table import joined
from transfuzz.triage.dedup import VARIANT
from transfuzz.triage.finding import Case, Finding, Moment, Recurrence, Sighting, Sketch
from transfuzz.triage.ledger import Ledger

_EXECUTIONS = {each.name: each for each in (AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS)}
_EVIDENCE = "suspects", "cause", "changed_code", "passes", "resembles", "same_as", "on_base", "base_detail"
_TWO_DEVICES = 'jax.config.update("jax_num_cpu_devices", 2)'


@dataclass
class Stored:
    """A campaign as it stood while it ran: no finding counts what is `pending`."""

    path: Path
    identity: Identity | None = None  # None if not even that could be read
    base: Identity | None = None
    summary: Summary | None = None
    shares: list[Share] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    pending: list[Sighting] = field(default_factory=list)
    damage: list[Damaged] = field(default_factory=list)

    @property
    def options(self) -> dict[str, Any]:
        return self.summary.options if self.summary else {}

    @property
    def caveats(self) -> list[Caveat]:
        return self.summary.setup_caveats if self.summary else []

    @property
    def ignores_known(self) -> bool:
        return bool(self.options.get("ignore_known"))

    @property
    def is_merged(self) -> bool:
        return bool(self.options.get("merged"))

    @property
    def tally(self) -> Tally:
        if (summary := self.summary) is None:
            return Tally()
        lines = summary.changed_lines
        return Tally(
            programs=summary.programs,
            fingerprint=int(summary.programs_fingerprint, 16),
            inconclusive=Counter(summary.inconclusive_reasons),
            not_applicable=Counter(summary.not_applicable),
            shortened=summary.shortened,
            traced=summary.traced_calls,
            preexisting=summary.preexisting,
            accepted=Counter(summary.accepted),
            unexamined=summary.unexamined,
            nested=Counter(summary.nested),
            operands=Counter(summary.operands),
            seconds=summary.seconds,
            cpu_seconds=summary.cpu_seconds,
            triage_cpu_seconds=summary.triage_cpu_seconds,
            timeline=list(summary.timeline),
            table=joined([summary.table]),
            calls=summary.calls,
            changed_lines=lines.whether_each_ran if lines else None,
            fixes=list(summary.fixes),
            scripts=dict(summary.regression_files),
            tells_lines=bool(lines and lines.reached is not None),
        )

    def state(self, ledger: Ledger) -> CampaignState:
        if self.identity is None:
            raise self.damage[0]
        ledger.restore(self.findings, self.pending)
        interrupted = bool(self.summary and self.summary.interrupted)
        return CampaignState(
            self.identity, self.shares, ledger, self.tally, interrupted, self.options, self.base, self.caveats
        )


def holds_campaign(path: Path) -> bool:
    return (path / records.SUMMARY).exists() or any(path.glob(f"{records.FINDINGS}/*/{records.PROGRAM}"))


def folders_in(path: Path) -> list[Path]:
    """The results folder that `path` is, or whose summary it is, or else those directly inside it."""
    if path.is_file():
        if path.name != records.SUMMARY:
            raise UserError(f"{path} is neither a results folder nor its {records.SUMMARY}")
        return [path.parent]
    return [path] if holds_campaign(path) else sorted(filter(holds_campaign, path.glob("[!.]*/")))


def read(path: Path) -> Stored:
    stored = _read(path)
    stored.damage += lost(path, stored.findings)
    return stored


def finding_in(folder: Path) -> Finding:
    """It may have been copied out of its results. If not, their summary has the latest word on it."""
    folder, entries = folder.resolve(), list[Entry]()
    if (file := folder.parent.parent / records.SUMMARY).is_file():
        with contextlib.suppress(Damaged):
            entries = records.load(file, Summary).findings
    stored, known = Stored(folder), next((each for each in entries if each.id == folder.name), None)
    entry, case = _read_case(
        stored, folder / records.PROGRAM, known, _read_script(stored, folder / records.REPRO)
    )
    return Finding(entry.id, case, _moment(entry), entry.count, symptoms=entry.symptoms)


def lost(path: Path, findings: Iterable[Finding]) -> list[Damaged]:
    """What was set aside as damaged, and has not been found again. It may have been a new finding."""
    whole = {finding.id for finding in findings}
    return [
        Damaged(item, "it was set aside, and is not counted; look into it, then delete it")
        for item in sorted((path / records.DAMAGED).glob("*/*"))
        if item.name not in whole
    ]


def _read(path: Path) -> Stored:
    stored = Stored(path)
    try:
        summary = records.load(path / records.SUMMARY, Summary)
        stored.shares = _shares(path, summary)
    except Damaged as damage:
        stored.damage.append(damage)
        _salvage(stored)
        return stored
    stored.summary = summary
    stored.identity = Identity(summary.jax, summary.jaxlib, summary.device, summary.environment)
    if summary.against:
        stored.base = Identity(summary.against.jax, summary.against.jaxlib, summary.device)
    provisional: Counter[str | None] = Counter()
    # Until there were cures, a failure could be counted with a known bug while it awaited triage.
    known = {entry.id: entry.known for entry in summary.findings + summary.unconfirmed}
    for pending in summary.pending:
        file = path / records.PENDING / f"{pending.file}.json"
        if _read_pending(stored, file, known.get(pending.counted_in or "")):
            provisional[pending.counted_in] += 1
    for entry in summary.findings + summary.unconfirmed + summary.incomparable:
        _read_finding(stored, path / folder_of(entry), entry, provisional[entry.id])
    return stored


def baseline(paths: Iterable[Path], own: Path) -> tuple[list[Finding], list[Damaged]]:
    """A campaign's `own` folder is left out. So is a known bug: outside its releases, it would be news."""
    findings, damage = [], []
    for path in paths:
        if not path.exists():
            raise UserError(f"there is no baseline {path}")
        folders = folders_in(path)
        if not folders and any(path.glob("[!.]*")):
            raise UserError(f"the baseline {path} is no results folder, and holds none")
        for stored in (read(folder) for folder in folders if folder.resolve() != own.resolve()):
            damage += stored.damage
            if stored.identity:
                account = stored.state(Ledger()).ledger.closing_account()
                findings += [finding for finding in account.findings if finding.known is None]
    return findings, damage


def _shares(path: Path, summary: Summary) -> list[Share]:
    if not summary.runs:
        return [Share(summary.seed or 0, started=summary.programs, finished=not summary.interrupted)]
    terms = {} if summary.options.get("merged") else terms_of(summary.options, summary.transfuzz)
    try:
        return [
            Share(r.seed, Shard.parse(r.shard), r.started, set(r.outstanding), r.finished, r.terms or terms)
            for r in summary.runs
        ]
    except ValueError as error:
        raise Damaged(path / records.SUMMARY, error) from error


def _salvage(stored: Stored) -> None:
    """Without a summary, each finding has to speak for itself, with the count that it had when written."""
    for folder in sorted((stored.path / records.FINDINGS).glob("*/")):
        _read_finding(stored, folder, None, provisional=0)
    for file in sorted((stored.path / records.PENDING).glob("*.json")):
        _read_pending(stored, file)


def _read_pending(stored: Stored, file: Path, known: str | None = None) -> bool:
    try:
        entry, case = _read_case(stored, file, None, None)
    except Damaged as damage:
        stored.damage.append(damage)
        return False
    stored.pending.append(Sighting(replace(case, known=known), _moment(entry)))
    return True


def _read_finding(stored: Stored, folder: Path, entry: Entry | None, provisional: int) -> None:
    script = _read_script(stored, folder / records.REPRO)
    try:
        entry, case = _read_case(stored, folder / records.PROGRAM, entry, script)
    except Damaged as damage:
        stored.damage.append(damage)
        return
    case, count = replace(case, known=entry.known), entry.count - provisional
    if case.recurrence is Recurrence.UNCONFIRMED and not case.is_incomparable:
        stored.pending += [Sighting(case, _moment(entry)) for _ in range(count)]
    elif count > 0:
        notes = _read_notes(stored, folder, with_page=not case.failure.detail)
        seen_in = tuple(Sketch.of(each.towers, each.traits) for each in entry.seen_in)
        stored.findings.append(
            Finding(entry.id, case, _moment(entry), count, entry.in_baseline, notes, seen_in, entry.symptoms)
        )


def _read_case(stored: Stored, file: Path, entry: Entry | None, script: str | None) -> tuple[Entry, Case]:
    """The file's own account of the failure comes first, since it goes with the file's program."""
    record = records.load(file, ProgramFile)
    fault = record.fault
    own = fault.finding if fault else entry
    if own is None or not (fault or script):
        raise Damaged(
            file,
            f"it is too old to be read without its {records.SUMMARY} and {records.REPRO}",
        )
    try:
        test = codec.from_json({"format": record.format, "program": record.program})
        leaves, is_measured = test.source.leaves, test.is_one_call or bool(test.source.preamble)
        details = (fault.detail, fault.path, fault.index, fault.assertions) if fault else ("",)
        failure = Failure(own.kind, _EXECUTIONS[own.execution], own.signature, *details)
        failure = with_whole_signature(failure)
        history = tuple(map(_earlier, fault.history if fault else []))
        if failure.path and failure.path not in leaves and not is_measured:
            raise KeyError(failure.path)
        if test.is_one_call and record.format < codec.FORMAT:  # its text had other tangents and weights
            failure = replace(failure, assertions="")
    except codec.ERRORS as error:
        raise Damaged(file, f"it holds no valid program ({error!r})") from error
    if fault and not stored.identity:
        stored.identity = Identity(fault.jax, fault.jaxlib, fault.device)
    case = Case(test, failure, history, own.recurrence, own.shrunk, own.works_if, script)
    evidence = {name: getattr(own, name) for name in _EVIDENCE}
    return entry or own, replace(case, hlo=fault.hlo if fault else "", **evidence)


def _earlier(stored: Earlier) -> Source:
    """transfuzz 0.1.0 stored the text as written, with its setup. Python loops cannot be had from that."""
    text, has_devices = stored.text.replace(f"{_TWO_DEVICES}\n", ""), _TWO_DEVICES in stored.text
    source = Source(
        text, stored.x64, {}, setup=(SET_DEVICES,) if has_devices else stored.setup, preamble=stored.preamble
    )
    return replace(source, text=DISABLE_JIT.of(source)) if stored.execution == DISABLE_JIT.name else source


def _read_script(stored: Stored, file: Path) -> str | None:
    """None if it is damaged. It can then be written again from the program."""
    try:
        text = read_text(file)
        with warnings.catch_warnings(action="ignore"):
            if ast.parse(text).body and "assert" in text:
                return text
        why: object = "it asserts nothing"
    except UserError as error:
        why = getattr(error.__cause__, "strerror", "it is not UTF-8 text")
    except (SyntaxError, ValueError) as error:
        why = f"it is not Python: {error}"
    stored.damage.append(Damaged(file, why))
    return None


def _read_notes(stored: Stored, folder: Path, *, with_page: bool) -> dict[str, str]:
    """`with_page` if only the README has the traceback, as it was before `program.json` had a `fault`."""
    notes = {}
    variants = sorted(file.name for file in folder.glob(f"{VARIANT}*.py"))
    for name in (*records.NOTES, *variants, *([records.PAGE] if with_page else [])):
        try:
            if (folder / name).exists():
                if name in records.NOTES:
                    records.load(folder / name, records.NOTES[name])
                notes[name] = read_text(folder / name)
        except UserError as error:
            stored.damage.append(error if isinstance(error, Damaged) else Damaged(folder / name, error))
    return notes


def _moment(entry: Entry) -> Moment:
    return Moment(entry.first_seen_program, entry.first_seen_cpu_seconds, entry.first_seen_seconds)
