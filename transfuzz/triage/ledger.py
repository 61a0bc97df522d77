"""Decides which failures are worth investigating, and merges what comes back into findings.

One message can hide several causes, so a failure counts as a duplicate only if a shrunk finding
explains it, and now and then even such a failure is shrunk to see.
"""

from collections import Counter
from collections.abc import Callable

from transfuzz.triage.finding import Case, Finding, Recurrence, Sighting
from transfuzz.triage.shrink import size

_SAMPLED = {8, 64, 512, 4096}  # which duplicates of a finding are investigated all the same


class Ledger:
    def __init__(self, recognise: Callable[[Case], str | None]) -> None:
        """`recognise` names the known bug that a case is, if any."""
        self.findings: list[Finding] = []
        self.unconfirmed: list[Finding] = []
        self.dismissed = 0
        self._recognise = recognise
        self._waiting: dict[Sighting, tuple[int, ...]] = {}  # with the size of its program
        self._in_hand: dict[Sighting, Case] = {}
        self._duplicates: Counter[Finding] = Counter()
        self._investigations: Counter[tuple[str, str]] = Counter()

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self._in_hand)

    def sight(self, sighting: Sighting) -> None:
        finding = self._explanation(sighting.case)
        if finding:
            self._duplicates[finding] += 1
        if finding and self._duplicates[finding] not in _SAMPLED:
            finding.absorb(sighting)
        else:
            self._waiting[sighting] = size(sighting.case.program)

    def take(self, *, only_novel: bool) -> Sighting | None:
        """The smallest program from the bucket investigated least. Novel buckets are those not yet at all."""
        busy = {sighting.case.failure.bucket for sighting in self._in_hand}
        ranked = {
            sighting: (self._investigations[bucket], program_size)
            for sighting, program_size in self._waiting.items()
            if (bucket := sighting.case.failure.bucket) not in busy
            and not (only_novel and self._investigations[bucket])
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

    def conclude(self, sighting: Sighting) -> Finding | None:
        """Ends an investigation, and gives the finding that it made or added to."""
        case = self._in_hand.pop(sighting)
        if case.recurrence is Recurrence.UNCONFIRMED:
            self.dismissed += 1
            return None
        finding = self._file(sighting, case)
        for other in [other for other in self._waiting if case.shrunk and case.explains(other.case)]:
            del self._waiting[other]
            finding.absorb(other)
        return finding

    def close(self) -> None:
        """Accounts for what there was no time to investigate, as far as it got."""
        unfinished = self._in_hand | {s: s.case for s in sorted(self._waiting, key=self._waiting.__getitem__)}
        self._in_hand, self._waiting = {}, {}
        for sighting, case in unfinished.items():
            alike = [
                f for f in self.findings + self.unconfirmed if f.case.failure.bucket == case.failure.bucket
            ]
            # A known bug must not take in what its pattern does not match: that may be a new one.
            known = self._recognise(case)
            finding = self._explanation(case) or next((f for f in alike if f.known == known), None)
            if finding:
                finding.absorb(sighting)
            elif case.recurrence is Recurrence.UNCONFIRMED:
                self.unconfirmed.append(Finding(case.name(), case, known, sighting))
            else:
                self._file(sighting, case)

    def _explanation(self, case: Case) -> Finding | None:
        return next((finding for finding in self.findings if finding.case.explains(case)), None)

    def _file(self, sighting: Sighting, case: Case) -> Finding:
        known = self._recognise(case)
        twin = next(
            (f for f in self.findings if (known and f.known == known) or case.duplicates(f.case)), None
        )
        if twin is None:
            self.findings.append(Finding(case.name(), case, known, sighting))
            return self.findings[-1]
        twin.absorb(sighting)
        if case.shrunk and (not twin.case.shrunk or size(case.program) < size(twin.case.program)):
            twin.case, twin.known = case, known
        return twin
