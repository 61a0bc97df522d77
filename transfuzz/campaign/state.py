"""What a campaign has done and found. It is all that is stored, resumed, merged and reported."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from transfuzz.anatomy.coverage import Coverage
from transfuzz.campaign.shard import Shard
from transfuzz.corpus.store import Entry
from transfuzz.execution.target import Identity
from transfuzz.sweep.table import Table, joined
from transfuzz.triage.ledger import Ledger

_SAMPLES = 100  # of the timeline, at most, however long the campaign

Timeline = list[tuple[float, int]]  # seconds, and the programs judged by then


@dataclass
class Tally:
    programs: int = 0
    fingerprint: int = 0  # of the set of those
    inconclusive: Counter[str] = field(default_factory=Counter)
    not_applicable: Counter[str] = field(default_factory=Counter)
    shortened: int = 0
    traced: int = 0  # guessed calls, of which a second's worth counts as one program
    preexisting: int = 0  # programs that fail alike on the base
    accepted: Counter[str] = field(default_factory=Counter)  # failures, by the reason for accepting them
    unexamined: int = 0  # failures that were dropped, since too many like them awaited triage
    nested: Counter[str] = field(default_factory=Counter)  # programs, by each part of their `Coverage`
    operands: Counter[str] = field(default_factory=Counter)
    seconds: float = 0
    cpu_seconds: float = 0
    triage_cpu_seconds: float = 0
    timeline: Timeline = field(default_factory=list)
    table: Table = field(default_factory=dict)  # of a sweep
    calls: int = 0  # of a whole sweep, in all its shards
    changed_lines: dict[str, bool] | None = None  # with a base: whether each ran under a judged program
    tells_lines: bool = False
    fixes: list[str] = field(default_factory=list)  # calls that the base gets wrong, and this JAX right
    scripts: dict[str, bool] = field(default_factory=dict)  # that the change can affect: whether each ran

    @property
    def conclusive(self) -> int:
        return self.programs - self.inconclusive.total()

    def count(self, fingerprint: int, coverage: Coverage) -> None:
        self.programs += 1
        self.fingerprint = (self.fingerprint + fingerprint) % 2**64
        self.nested.update(coverage.nested)
        self.operands.update(coverage.operands)
        if not self.timeline or self.seconds - self.timeline[-1][0] >= max(self.seconds / _SAMPLES, 0.1):
            self.timeline.append((round(self.seconds, 1), self.programs))
        if len(self.timeline) > _SAMPLES:
            times = [0, *(seconds for seconds, _ in self.timeline)]
            del self.timeline[min(range(_SAMPLES), key=lambda i: times[i + 2] - times[i])]

    def programs_by(self, seconds: float) -> int:
        if seconds >= self.seconds:
            return self.programs
        position = bisect_right(self.timeline, seconds, key=lambda sample: sample[0])
        return self.timeline[position - 1][1] if position else 0


def side_by_side(tallies: Sequence[Tally]) -> Tally:
    """Of runs that started together, as shards do."""
    seconds = max(tally.seconds for tally in tallies)
    times = sorted({round(seconds * step / _SAMPLES, 1) for step in range(1, _SAMPLES)})
    changes = [tally.changed_lines for tally in tallies if tally.changed_lines is not None]
    return Tally(
        programs=sum(tally.programs for tally in tallies),
        fingerprint=sum(tally.fingerprint for tally in tallies) % 2**64,
        inconclusive=sum((tally.inconclusive for tally in tallies), Counter()),
        not_applicable=sum((tally.not_applicable for tally in tallies), Counter()),
        shortened=sum(tally.shortened for tally in tallies),
        traced=sum(tally.traced for tally in tallies),
        preexisting=sum(tally.preexisting for tally in tallies),
        accepted=sum((tally.accepted for tally in tallies), Counter()),
        unexamined=sum(tally.unexamined for tally in tallies),
        nested=sum((tally.nested for tally in tallies), Counter()),
        operands=sum((tally.operands for tally in tallies), Counter()),
        seconds=seconds,
        cpu_seconds=sum(tally.cpu_seconds for tally in tallies),
        triage_cpu_seconds=sum(tally.triage_cpu_seconds for tally in tallies),
        timeline=[(time, sum(tally.programs_by(time) for tally in tallies)) for time in times],
        table=joined(tally.table for tally in tallies),
        calls=max(tally.calls for tally in tallies),
        changed_lines=_in_any(changes) if changes else None,
        fixes=list(dict.fromkeys(fix for tally in tallies for fix in tally.fixes)),
        scripts=_in_any([tally.scripts for tally in tallies]),
        tells_lines=any(tally.tells_lines for tally in tallies),
    )


def _in_any(marks: Sequence[dict[str, bool]]) -> dict[str, bool]:
    return {key: any(each.get(key) for each in marks) for own in marks for key in own}


@dataclass(frozen=True)
class Caveat:
    """A sentence on what a run could not test."""

    text: str
    leaves_change_untested: bool = False  # so that finding nothing does not mean "no regression"


@dataclass
class Share:
    """The programs of one run: the first `started` of its shard, less those that are `outstanding`."""

    seed: int
    shard: Shard = field(default_factory=Shard)
    started: int = 0
    outstanding: set[int] = field(default_factory=set)  # by index
    finished: bool = False  # it came to the end of its time or its programs
    terms: dict[str, str] = field(default_factory=dict)  # all else that decides them, such as `--only`


@dataclass
class CampaignState:
    identity: Identity
    shares: list[Share]  # several once runs have been merged
    ledger: Ledger
    tally: Tally = field(default_factory=Tally)
    interrupted: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # those that `--resume` goes on with
    base: Identity | None = None
    caveats: list[Caveat] = field(default_factory=list)  # those that were known before it began
    additions: list[Entry] = field(default_factory=list)  # to the corpus
