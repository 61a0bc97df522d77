"""Decides which failures are worth investigating, and merges what comes back into findings.

A known bug takes in only what its cure has cured. Any other finding takes in an exception unshrunk if it
explains that, and now and then even such a failure is shrunk to see. A wrong result, a crash or a hang has
no signature to go by, so it joins a finding only once it has been shrunk itself.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from transfuzz.triage.finding import Case, Finding, Recurrence, Sighting
from transfuzz.triage.shrink import size

Bucket = tuple[str, str]

_SAMPLED = {8, 64, 512, 4096}  # which duplicates of a finding are investigated all the same
_QUEUE = 32  # failures that may wait in one bucket; triage takes the smallest, and would never reach more
_PATIENCE = 3  # duplicates in a row from one bucket, after which a campaign that is ending looks no further
VARIANT = "variant-"  # starts the name of the repro of a finding that was merged into another


@dataclass
class Account:
    """What there is to report."""

    findings: list[Finding]
    unconfirmed: list[Finding] = field(default_factory=list)
    # Each failure whose triage is not over, with the finding that counts it for now, if one does.
    pending: dict[Sighting, str | None] = field(default_factory=dict)
    incomparable: list[Finding] = field(default_factory=list)  # the base neither passes nor fails alike

    @property
    def new(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_new]


class Ledger:
    def __init__(self, baseline: Sequence[Finding] = ()) -> None:
        """`baseline` is what earlier runs found."""
        self.findings: list[Finding] = []
        self.incomparable: list[Finding] = []
        self._baseline = baseline
        self._waiting: dict[Sighting, tuple[int, ...]] = {}  # with the size of its program
        self._in_hand: dict[Sighting, Case] = {}
        self._shelved: list[Sighting] = []
        self._duplicates: Counter[Finding] = Counter()
        self._investigations: Counter[Bucket] = Counter()
        self._fruitless: Counter[Bucket] = Counter()  # investigations in a row that ended in a duplicate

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
    def is_undecided(self) -> bool:
        """Whether it is still up to triage if there is anything new."""

        def is_surely_new(case: Case) -> bool:
            seen = any(earlier.case.failure.bucket == case.failure.bucket for earlier in self._baseline)
            is_confirmed = case.recurrence is not Recurrence.UNCONFIRMED
            return is_confirmed and case.is_news and not (case.resembles or seen)

        if any(finding.is_new for finding in self.findings) or any(
            map(is_surely_new, self._in_hand.values())
        ):
            return False
        return self.has_work

    def restore(self, findings: Iterable[Finding], pending: Iterable[Sighting]) -> None:
        """Takes over the books of one run."""
        for finding in findings:
            if finding.case.is_incomparable:
                self.incomparable.append(finding)
                continue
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

    def sight(self, sighting: Sighting) -> Finding | None:
        """Gives the finding that it made or added to, if it needs no triage to be told from news."""
        if not sighting.case.is_news:
            return self._file(self._finding(sighting, sighting.case))
        finding = self._explanation(sighting.case)
        if finding:
            self._duplicates[finding] += 1
        if finding and self._duplicates[finding] not in _SAMPLED:
            finding.absorb(sighting.at, [sighting.case.sketch])
        else:
            self._waiting[sighting] = size(sighting.case.program)
        return None

    def shorten_queue(self, bucket: Bucket) -> int:
        """Keeps memory bounded where a bucket has shown news already. Says how many went unexamined."""
        queue = [each for each in self._waiting if each.case.failure.bucket == bucket]
        if len(queue) <= _QUEUE or not any(f.case.failure.bucket == bucket for f in self._news):
            return 0
        largest = max(queue, key=self._waiting.__getitem__)
        del self._waiting[largest]
        finding = largest.case.failure.is_specific and _alike(self._finding(largest), self._news)
        if finding:
            _count_with(finding, largest)
        return int(not finding)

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

    def dismiss(self, sighting: Sighting) -> None:
        """Ends an investigation that has left nothing to report."""
        del self._in_hand[sighting]

    def conclude(self, sighting: Sighting) -> Finding:
        """Ends an investigation, and gives the finding that it made or added to."""
        case, bucket = self._in_hand.pop(sighting), sighting.case.failure.bucket
        finding = self._file(own := self._finding(sighting, case))
        if not case.is_news:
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
        books = Ledger(self._baseline)
        books.findings = [replace(finding) for finding in self.findings]
        books.incomparable = self.incomparable
        account = Account(books.findings, incomparable=books.incomparable)
        for sighting in self.pending:
            account.pending[sighting] = books._settle(sighting, account.unconfirmed).id
        return account

    def _settle(self, sighting: Sighting, unconfirmed: list[Finding]) -> Finding:
        """Counts a failure as far as its triage got, and gives the finding that does."""
        own, case = self._finding(sighting), sighting.case
        is_confirmed = case.recurrence is not Recurrence.UNCONFIRMED
        if finding := self._twin(own) if case.known else self._explanation(case):
            finding.absorb(sighting.at)
            return finding
        peers = self._news if case.failure.is_specific else []
        if finding := _alike(own, peers if is_confirmed else peers + unconfirmed):
            _count_with(finding, sighting)
            return finding
        if is_confirmed:
            return self._file(own)
        unconfirmed.append(_named_apart(own, self._all + unconfirmed))
        return own

    @property
    def _news(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.case.is_news]

    @property
    def _all(self) -> list[Finding]:
        return self.findings + self.incomparable

    def _ready(self, *, closing: bool) -> list[Sighting]:
        """One broken rule can fail hundreds of programs, and a campaign cannot wait to shrink them all."""
        left = {sighting.case.failure.bucket for sighting in self._in_hand}
        left |= {bucket for bucket, count in self._fruitless.items() if closing and count >= _PATIENCE}
        return [sighting for sighting in self._waiting if sighting.case.failure.bucket not in left]

    def _explanation(self, case: Case) -> Finding | None:
        return next((finding for finding in self._news if finding.case.explains(case)), None)

    def _in_baseline(self, case: Case) -> bool:
        return case.is_news and any(case.duplicates(earlier.case) for earlier in self._baseline)

    def _finding(self, sighting: Sighting, outcome: Case | None = None) -> Finding:
        """Of the sighting as it stands, or of the `outcome` of its triage."""
        case, seen_in = outcome or sighting.case, (sighting.case.sketch,) if outcome else ()
        return Finding(case.name(), case, sighting.at, in_baseline=self._in_baseline(case), seen_in=seen_in)

    def _twin(self, new: Finding) -> Finding | None:
        case = new.case
        if case.is_incomparable:
            key = case.failure.bucket, case.on_base, case.base_detail
            twins = (
                f
                for f in self.incomparable
                if (f.case.failure.bucket, f.case.on_base, f.case.base_detail) == key
            )
        elif case.known:
            twins = (f for f in self.findings if f.known == case.known)
        else:
            twins = (f for f in self._news if case.duplicates(f.case))
        return next(twins, None)

    def _heirs(self, finding: Finding) -> list[Finding]:
        """For each of its programs, the finding that one run would have counted it with, and not shrunk it.

        Empty unless all have one.
        """
        failure = finding.case.failure
        if not (finding.case.is_news and failure.is_specific and len(finding.seen_in) == finding.count):
            return []
        alike = [other for other in self._news if other.case.failure.bucket == failure.bucket]
        heirs = [next((f for f in alike if f.case.is_part_of(each)), None) for each in finding.seen_in]
        return list(filter(None, heirs)) if all(heirs) else []

    def _file(self, new: Finding) -> Finding:
        case, twin = new.case, self._twin(new)
        if twin is None:
            (self.incomparable if case.is_incomparable else self.findings).append(
                _named_apart(new, self._all)
            )
            return new
        twin.absorb(new.first, new.seen_in, new.count)
        twin.in_baseline |= new.in_baseline
        if (case.shrunk or not case.is_news) and _plainness(case) < _plainness(twin.case):
            twin.case, twin.notes = case, new.notes | _variants(twin)
        return twin


def _plainness(case: Case) -> tuple[int, ...]:
    return not case.shrunk, *size(case.program)


def _alike(own: Finding, others: Iterable[Finding]) -> Finding | None:
    """One with its signature. What a baseline has must not take in what is not in that."""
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
