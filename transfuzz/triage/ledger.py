"""Decides which failures are worth investigating, and merges what comes back into findings.

One message can hide several causes, so a failure counts as a duplicate only if a shrunk finding
explains it, and now and then even such a failure is shrunk to see.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from transfuzz.oracle.verdict import Kind
from transfuzz.triage.finding import Case, Finding, Recurrence, Sighting
from transfuzz.triage.shrink import size

_SAMPLED = {8, 64, 512, 4096}  # which duplicates of a finding are investigated all the same
_QUEUE = 32  # failures that may wait in one bucket; triage takes the smallest, and would never reach more
VARIANT = "variant-"  # starts the name of the repro of a finding that was merged into another


@dataclass
class Account:
    """What there is to report."""

    findings: list[Finding]
    unconfirmed: list[Finding] = field(default_factory=list)
    # Each failure whose triage is not over, with the finding that counts it for now, if one does.
    pending: dict[Sighting, str | None] = field(default_factory=dict)

    @property
    def new(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_new]


class Ledger:
    def __init__(self, recognise: Callable[[Case], str | None], baseline: Sequence[Finding] = ()) -> None:
        """`recognise` names the known bug that a case is, if any. `baseline` is what earlier runs found."""
        self.findings: list[Finding] = []
        self._recognise = recognise
        self._baseline = baseline
        self._waiting: dict[Sighting, tuple[int, ...]] = {}  # with the size of its program
        self._in_hand: dict[Sighting, Case] = {}
        self._shelved: list[Sighting] = []
        self._duplicates: Counter[Finding] = Counter()
        self._investigations: Counter[tuple[str, str]] = Counter()

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self._in_hand)

    @property
    def pending(self) -> list[Sighting]:
        """The failures whose triage is not over, each as far as it got."""
        in_hand = [replace(sighting, case=case) for sighting, case in self._in_hand.items()]
        return [*in_hand, *self._shelved, *sorted(self._waiting, key=self._waiting.__getitem__)]

    def restore(self, findings: Iterable[Finding], pending: Iterable[Sighting]) -> None:
        """Takes over the books of one run."""
        for finding in findings:
            finding.in_baseline = finding.in_baseline or self._in_baseline(finding.case)
            self.findings.append(finding)
            self._duplicates[finding] = finding.count - 1
            self._investigations[finding.case.failure.bucket] += 1
        self._waiting |= {sighting: size(sighting.case.program) for sighting in pending}

    def join(self, findings: Iterable[Finding]) -> None:
        """Takes in those of several runs, in the order in which one run would have met them."""
        for finding in sorted(findings, key=lambda each: (not each.case.shrunk, each.first.index)):
            finding = replace(finding, in_baseline=finding.in_baseline or self._in_baseline(finding.case))
            if self._twin(finding) is None and (heirs := self._heirs(finding)):
                for heir, sketch in zip(heirs, finding.seen_in, strict=True):
                    heir.absorb(finding.first, [sketch])
                if finding.case.script:
                    heirs[0].notes = {**heirs[0].notes, f"{VARIANT}{finding.id}.py": finding.case.script}
            else:
                self._file(finding)

    def sight(self, sighting: Sighting) -> None:
        finding = self._explanation(sighting.case)
        if finding:
            self._duplicates[finding] += 1
        if finding and self._duplicates[finding] not in _SAMPLED:
            finding.absorb(sighting.at, [sighting.case.sketch])
        else:
            self._waiting[sighting] = size(sighting.case.program)
            self._shorten_queue(sighting.case.failure.bucket)

    def take(self) -> Sighting | None:
        """The smallest program from the bucket investigated least."""
        busy = {sighting.case.failure.bucket for sighting in self._in_hand}
        ranked = {
            sighting: (self._investigations[bucket], program_size)
            for sighting, program_size in self._waiting.items()
            if (bucket := sighting.case.failure.bucket) not in busy
        }
        if not ranked:
            return None
        chosen = min(ranked, key=ranked.__getitem__)
        del self._waiting[chosen]
        self._in_hand[chosen] = chosen.case
        self._investigations[chosen.case.failure.bucket] += 1
        return chosen

    def update(self, sighting: Sighting, case: Case) -> None:
        self._in_hand[sighting] = case

    def shelve(self, sighting: Sighting) -> None:
        """Gives up an investigation, and keeps the failure."""
        self._shelved.append(replace(sighting, case=self._in_hand.pop(sighting)))

    def conclude(self, sighting: Sighting) -> Finding | None:
        """Ends an investigation, and gives the finding that it made or added to. None if it was no fault."""
        case = self._in_hand.pop(sighting)
        if case.recurrence is Recurrence.UNCONFIRMED:
            return None
        own = self._finding(replace(sighting, case=case))
        finding = self._file(replace(own, seen_in=(sighting.case.sketch,)))
        for other in [other for other in self._waiting if case.shrunk and case.explains(other.case)]:
            del self._waiting[other]
            finding.absorb(other.at, [other.case.sketch])
        return finding

    def account(self) -> Account:
        return Account(self.findings, pending=dict.fromkeys(self.pending))

    def closing_account(self) -> Account:
        """With what there was no time to investigate. The ledger stays as it is, so that a run can go on."""
        books = Ledger(self._recognise, self._baseline)
        books.findings = [replace(finding) for finding in self.findings]
        account = Account(books.findings)
        for sighting in self.pending:
            own = self._finding(sighting)
            if finding := books._explanation(own.case):
                finding.absorb(sighting.at)
            elif finding := _alike(own, account.findings + account.unconfirmed):
                _count_with(finding, sighting)
            elif own.case.recurrence is Recurrence.UNCONFIRMED:
                account.unconfirmed.append(
                    finding := _named_apart(own, account.findings + account.unconfirmed)
                )
            else:
                finding = books._file(own)
            account.pending[sighting] = finding.id
        return account

    def _shorten_queue(self, bucket: tuple[str, str]) -> None:
        """Counts its largest failure as the closing account would, so that memory stays bounded."""
        queue = [each for each in self._waiting if each.case.failure.bucket == bucket]
        if len(queue) > _QUEUE:
            largest = max(queue, key=self._waiting.__getitem__)
            if finding := _alike(self._finding(largest), self.findings):
                del self._waiting[largest]
                _count_with(finding, largest)

    def _explanation(self, case: Case) -> Finding | None:
        return next((finding for finding in self.findings if finding.case.explains(case)), None)

    def _in_baseline(self, case: Case) -> bool:
        return any(case.duplicates(earlier.case) for earlier in self._baseline)

    def _finding(self, sighting: Sighting) -> Finding:
        case = sighting.case
        return Finding(
            case.name(), case, self._recognise(case), sighting.at, in_baseline=self._in_baseline(case)
        )

    def _twin(self, new: Finding) -> Finding | None:
        return next(
            (f for f in self.findings if (new.known and f.known == new.known) or new.case.duplicates(f.case)),
            None,
        )

    def _heirs(self, finding: Finding) -> list[Finding]:
        """For each of its programs, the finding that one run would have counted it with, and not shrunk it.

        Empty unless all have one. And only for an exception: one wrong value looks like any other, so if
        a shard has shrunk one to something else, that is too likely to be another bug.
        """
        failure = finding.case.failure
        if failure.kind is not Kind.EXCEPTION or len(finding.seen_in) != finding.count:
            return []
        alike = [other for other in self.findings if other.case.failure.bucket == failure.bucket]
        heirs = [next((f for f in alike if f.case.is_part_of(each)), None) for each in finding.seen_in]
        return list(filter(None, heirs)) if all(heirs) else []

    def _file(self, new: Finding) -> Finding:
        case, twin = new.case, self._twin(new)
        if twin is None:
            self.findings.append(_named_apart(new, self.findings))
            return new
        twin.absorb(new.first, new.seen_in, new.count)
        twin.in_baseline |= new.in_baseline
        if case.shrunk and (not twin.case.shrunk or size(case.program) < size(twin.case.program)):
            twin.case, twin.known, twin.notes = case, new.known, new.notes | _variants(twin)
        return twin


def _alike(own: Finding, others: Iterable[Finding]) -> Finding | None:
    """One with its signature. A bug that is not new must not take in what it does not match."""
    kind = own.case.failure.bucket, own.known, own.is_new
    return next((f for f in others if (f.case.failure.bucket, f.known, f.is_new) == kind), None)


def _count_with(finding: Finding, sighting: Sighting) -> None:
    """A signature is too little to date a shrunk finding by."""
    finding.absorb(finding.first if finding.case.shrunk else sighting.at)


def _variants(finding: Finding) -> dict[str, str]:
    return {name: text for name, text in finding.notes.items() if name.startswith(VARIANT)}


def _named_apart(finding: Finding, others: Sequence[Finding]) -> Finding:
    """Two bugs can have one nesting and one signature: say, only one of them is on the CPU too."""
    while any(other.id == finding.id for other in others):
        finding.id += "x"
    return finding
