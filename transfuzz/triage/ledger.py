"""Decides which failures are worth investigating, in which order, and which a campaign waits for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from transfuzz.triage.dedup import Findings
from transfuzz.triage.finding import Case, Finding, OnBase, Recurrence, Sighting

Bucket = tuple[str, str]

_SAMPLED = {8, 64, 512, 4096}  # which duplicates of a finding are investigated all the same
_QUEUE = 32  # failures that may wait in one bucket; triage takes the smallest, and would never reach more
_PATIENCE = 3  # duplicates in a row from one bucket, after which a campaign that is ending looks no further


@dataclass
class Account:
    """What there is to report."""

    findings: list[Finding]
    unconfirmed: list[Finding] = field(default_factory=list)
    # Each failure whose triage is not over, with the finding that counts it for now, if one does.
    pending: dict[Sighting, str | None] = field(default_factory=dict)
    incomparable: list[Finding] = field(default_factory=list)  # the base neither passes nor fails alike

    def __post_init__(self) -> None:
        self.findings = sorted(self.findings, key=lambda finding: finding.rank)

    @property
    def new(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_new]

    @property
    def is_undecided(self) -> bool:
        """Whether nothing is new for sure, and something may be: an unconfirmed failure like no finding."""
        seen = {finding.case.failure.bucket for finding in self.findings if finding.case.is_new}
        return not self.new and any(
            finding.is_new and finding.case.failure.bucket not in seen for finding in self.unconfirmed
        )


class Ledger:
    def __init__(self, baseline: Sequence[Finding] = ()) -> None:
        """`baseline` is what earlier runs found."""
        self._found = Findings(baseline)
        self._waiting: dict[Sighting, tuple[int, ...]] = {}  # with the size of its program
        self._in_hand: dict[Sighting, Case] = {}
        self._shelved: list[Sighting] = []
        self._duplicates: Counter[Finding] = Counter()
        self._investigations: Counter[Bucket] = Counter()
        self._fruitless: Counter[Bucket] = Counter()  # investigations in a row that made no finding

    @property
    def findings(self) -> list[Finding]:
        return self._found.confirmed

    @property
    def incomparable(self) -> list[Finding]:
        return self._found.incomparable

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self._in_hand)

    @property
    def pending(self) -> list[Sighting]:
        """The failures whose triage is not over, each as far as it got."""
        in_hand = [replace(sighting, case=case) for sighting, case in self._in_hand.items()]
        return [*in_hand, *self._shelved, *sorted(self._waiting, key=self._waiting.__getitem__)]

    @property
    def has_work(self) -> bool:
        """That a campaign would wait for."""
        return bool(self._in_hand or self._ready(closing=True))

    @property
    def is_red(self) -> bool:
        """Whether something is new, whatever triage has yet to find."""

        def is_surely_new(case: Case) -> bool:
            seen = any(earlier.case.failure.bucket == case.failure.bucket for earlier in self._found.baseline)
            is_confirmed = case.recurrence is not Recurrence.UNCONFIRMED
            is_settled = case.shrunk or case.on_base in (None, OnBase.PASSES)
            return is_confirmed and is_settled and case.is_new and not (case.resembles or seen)

        return any(each.is_new for each in self.findings) or any(map(is_surely_new, self._in_hand.values()))

    def restore(self, findings: Iterable[Finding], pending: Iterable[Sighting]) -> None:
        """Takes over the state of one run."""
        for finding in findings:
            self._found.restore(finding)
            self._duplicates[finding] = finding.count - 1
            self._investigations[finding.case.failure.bucket] += finding.case.is_new
        self._waiting |= {sighting: sighting.case.test.size for sighting in pending}

    def join(self, findings: Iterable[Finding]) -> None:
        self._found.join(findings)

    def sight(self, sighting: Sighting) -> Finding | None:
        """Gives the finding that it made or added to, if it needs no triage to be told from news."""
        if not sighting.case.is_new:
            return self._found.file(self._found.of(sighting, sighting.case))
        finding = self._found.explanation(sighting.case)
        if finding:
            self._duplicates[finding] += 1
        if finding and self._duplicates[finding] not in _SAMPLED:
            finding.absorb(sighting.at, [sighting.case.sketch])
        else:
            self._waiting[sighting] = sighting.case.test.size
        return None

    def shorten_queue(self, bucket: Bucket) -> int:
        """Keeps memory bounded where a bucket has shown news already. Says how many went unexamined."""
        queue = [each for each in self._waiting if each.case.failure.bucket == bucket]
        if len(queue) <= _QUEUE or not any(f.case.failure.bucket == bucket for f in self._found.news):
            return 0
        largest = max(queue, key=self._waiting.__getitem__)
        del self._waiting[largest]
        return int(not self._found.count_by_signature(largest))

    def take(self, *, closing: bool = False) -> Sighting | None:
        """The smallest program from the bucket investigated least."""
        if not (ready := self._ready(closing=closing)):
            return None
        chosen = min(
            ready, key=lambda each: (self._investigations[each.case.failure.bucket], self._waiting[each])
        )
        del self._waiting[chosen]
        self._in_hand[chosen] = chosen.case
        self._investigations[chosen.case.failure.bucket] += 1
        return chosen

    def update(self, sighting: Sighting, case: Case) -> None:
        self._in_hand[sighting] = case

    def shelve(self, sighting: Sighting) -> None:
        """Gives up an investigation, and keeps the failure."""
        self._shelved.append(replace(sighting, case=self._in_hand.pop(sighting)))
        self._fruitless[sighting.case.failure.bucket] += 1

    def dismiss(self, sighting: Sighting) -> None:
        """Ends an investigation that has left nothing to report."""
        del self._in_hand[sighting]

    def conclude(self, sighting: Sighting) -> Finding:
        """Ends an investigation, and gives the finding that it made or added to."""
        case, bucket = self._in_hand.pop(sighting), sighting.case.failure.bucket
        finding = self._found.file(own := self._found.of(sighting, case))
        if not case.is_new:
            return finding
        self._fruitless[bucket] = 0 if finding is own else self._fruitless[bucket] + 1
        for other in [other for other in self._waiting if case.shrunk and case.explains(other.case)]:
            del self._waiting[other]
            finding.absorb(other.at, [other.case.sketch])
        return finding

    def account(self) -> Account:
        return Account(self.findings, pending=dict.fromkeys(self.pending), incomparable=self.incomparable)

    def closing_account(self) -> Account:
        """With what there was no time to investigate. The ledger stays as it is, so that a run can go on."""
        found = self._found.copy()
        pending: dict[Sighting, str | None] = {each: found.settle(each).id for each in self.pending}
        return Account(found.confirmed, found.unconfirmed, pending, found.incomparable)

    def _ready(self, *, closing: bool) -> list[Sighting]:
        """One broken rule can fail hundreds of programs, and a campaign cannot wait to shrink them all."""
        left = {sighting.case.failure.bucket for sighting in self._in_hand}
        left |= {bucket for bucket, count in self._fruitless.items() if closing and count >= _PATIENCE}
        return [sighting for sighting in self._waiting if sighting.case.failure.bucket not in left]
