"""A campaign's books, and what it does next. No processes and no clock."""

from collections import Counter
from dataclasses import dataclass, field

from transfuzz.campaign.lane import Judged
from transfuzz.oracle.verdict import Inconclusive, Passed
from transfuzz.targets.target import Identity, Target
from transfuzz.triage.finding import Case, Sighting
from transfuzz.triage.ledger import Ledger

# The shares of CPU time up to which triage goes before the search, so that a release full of bugs
# cannot starve it: for a failure like none before, and for another from a bucket already looked into.
_NOVEL_SHARE = 0.5
_REPEAT_SHARE = 0.2
_ALLOWANCE = 20  # CPU seconds on top, so that a short campaign shrinks at once
_CLOSING = 0.85  # from this share of the time on, any triage goes first


@dataclass(frozen=True)
class Plan:
    target: Target
    seed: int
    workers: int
    timeout: float  # CPU seconds for one execution
    seconds: float | None = None
    programs: int | None = None


@dataclass
class Campaign:
    plan: Plan
    identity: Identity
    ledger: Ledger
    started: int = 0  # programs handed out
    programs: int = 0  # and judged
    fingerprint: int = 0  # of the set of those
    unjudgeable: Counter[str] = field(default_factory=Counter)
    not_applicable: Counter[str] = field(default_factory=Counter)
    seconds: float = 0
    cpu_seconds: float = 0
    triage_cpu_seconds: float = 0
    interrupted: bool = False

    @property
    def inconclusive(self) -> Counter[str]:
        return self.unjudgeable + Counter({"slow, or killed from outside": self.ledger.dismissed})

    @property
    def has_new_findings(self) -> bool:
        return any(finding.known is None for finding in self.ledger.findings)

    def next_task(self) -> int | Sighting | None:
        searching = self.plan.programs is None or self.started < self.plan.programs
        closing = not searching or (self.plan.seconds and self.seconds > _CLOSING * self.plan.seconds)

        def within(share: float) -> bool:
            return bool(closing) or self.triage_cpu_seconds <= share * self.cpu_seconds + _ALLOWANCE

        if within(_NOVEL_SHARE) and (sighting := self.ledger.take(only_novel=not within(_REPEAT_SHARE))):
            return sighting
        if not searching:
            return None
        self.started += 1
        return self.started - 1

    def record(self, judged: Judged) -> None:
        self.programs += 1
        self.fingerprint = (self.fingerprint + judged.fingerprint) % 2**64
        match verdict := judged.verdict:
            case Passed():
                self.not_applicable.update(verdict.not_applicable)
            case Inconclusive():
                self.unjudgeable[verdict.reason] += 1
            case Case():
                self.ledger.sight(Sighting(verdict, judged.index, self.cpu_seconds))
