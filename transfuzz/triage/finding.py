"""A failing program, from its first sighting to the finding that is reported."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from enum import IntEnum, StrEnum, auto
from functools import cached_property
from itertools import permutations

from transfuzz import anatomy
from transfuzz.accepted import Symptom
from transfuzz.constructs import CONSTRUCTS
from transfuzz.execution.runner import History
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.triage.works_if import FAILS, ON_THE_CPU, WORKS

_SKETCHES = 7  # by its eighth program, a finding would have been looked into anyway


class Recurrence(StrEnum):
    UNCONFIRMED = "unconfirmed"  # its repro has not been run, or has passed
    RELIABLE = "reliable"  # its repro has failed
    STATEFUL = "stateful"  # needs what the worker had run before
    FLAKY = "flaky"


class OnBase(StrEnum):
    """How a program that fails on a change does on its base."""

    PASSES = "passes"
    RAISES = "raises"  # where the change gives a wrong result, crashes or hangs
    DIFFERS = "gives another result"  # which is wrong too, and no worse
    FAILS_ALIKE = "fails alike"
    REFUSES_ALIKE = "refuses alike"  # by design, so it is no failure on either
    FAILS_OTHERWISE = "fails otherwise"
    CANNOT_RUN = "cannot run"
    UNCLEAR = "unclear"  # the failure does not recur, so the base's passing says nothing

    @property
    def is_regression(self) -> bool:
        return self in (OnBase.PASSES, OnBase.RAISES, OnBase.DIFFERS)


class Severity(IntEnum):
    """The worst first."""

    SILENT = auto()
    FATAL = auto()  # to the process
    ERROR = auto()
    MISSING_RULE = auto()
    EXTREME_NUMBER = auto()  # lost digits, or an overflow


@dataclass(frozen=True)
class Sketch:
    """As much of a program as it takes to tell whether a finding explains it."""

    towers: tuple[anatomy.Tower, ...]
    traits: frozenset[str]

    @classmethod
    def of(cls, nesting: Iterable[str], traits: Iterable[str]) -> "Sketch":
        return cls(tuple(tuple(tower.split(" > ")) for tower in nesting), frozenset(traits))

    @property
    def nesting(self) -> tuple[str, ...]:
        return tuple(map(" > ".join, self.towers))


@dataclass(frozen=True)
class Case:
    """A test and how it fails."""

    test: Test
    failure: Failure
    history: History = ()  # what has to, or may have to, run first
    recurrence: Recurrence = Recurrence.UNCONFIRMED
    shrunk: bool = False
    works_if: dict[str, str] = field(default_factory=dict)
    script: str | None = None  # its repro, if it was read from a results folder
    known: str | None = None  # the bug whose cure makes it pass
    resembles: str | None = None  # or else one whose pattern it matches
    same_as: str | None = None  # for a regression, the bug whose cure makes it pass
    accepted: str = ""  # why the project means to keep it
    survived: frozenset[str] = frozenset()  # the bugs with whose cures it fails all the same
    on_base: OnBase | None = None  # None without a base
    base_detail: str = ""  # how the base fails, or why it cannot run
    suspects: tuple[str, ...] = ()  # lines of JAX, the likeliest first
    cause: tuple[str, ...] = ()  # the changed lines that it runs, or else its first suspects
    changed_code: tuple[str, ...] = ()  # the places of those changed lines
    passes: tuple[str, ...] = ()  # of XLA's, without any one of which it comes out right
    hlo: str = ""

    @property
    def is_new(self) -> bool:
        is_excused = self.known is not None or self.accepted
        return not is_excused and (self.on_base is None or self.on_base.is_regression)

    @property
    def severity(self) -> Severity:
        kind = self.failure.kind
        if kind is Kind.INACCURATE or (kind is Kind.NOT_FINITE and self.test.point):
            return Severity.EXTREME_NUMBER
        if kind is Kind.MISSING_RULE:
            return Severity.MISSING_RULE
        if kind is Kind.EXCEPTION or kind is Kind.WRONG_TYPE:
            return Severity.ERROR
        return Severity.SILENT if kind.is_of_a_result else Severity.FATAL

    @property
    def symptom(self) -> Symptom:
        return Symptom(self.failure.signature, self.sketch.nesting, self.ops, tuple(sorted(self.traits)))

    @property
    def is_incomparable(self) -> bool:
        return self.on_base in (OnBase.FAILS_OTHERWISE, OnBase.CANNOT_RUN, OnBase.UNCLEAR)

    @cached_property
    def traits(self) -> frozenset[str]:
        return self.test.traits

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(tuple(self.test.towers), self.traits)

    @cached_property
    def ops(self) -> tuple[str, ...]:
        return self.test.ops

    @cached_property
    def fingerprint(self) -> int:
        return self.test.fingerprint

    @property
    def also_on_cpu(self) -> bool | None:
        """For a failure on a GPU: True if it is the same on the CPU, and False if the CPU gets it right."""
        return {FAILS: True, WORKS: False}.get(self.works_if.get(ON_THE_CPU, ""))

    def explains(self, other: "Case") -> bool:
        """Whether `other` fails in the same way, and has in it everything that this one has.

        Any large program has much in it. So unless a traceback says more, both must have been shrunk.
        """
        if self.failure.bucket != other.failure.bucket or not self.is_part_of(other.sketch):
            return False
        return self.failure.is_specific or (self.shrunk and other.shrunk and {*self.ops} <= {*other.ops})

    def is_part_of(self, other: Sketch) -> bool:
        return self.traits <= other.traits and self._nests(self.sketch, other)

    def holds(self, part: Sketch) -> bool:
        return part.traits <= self.traits and self._nests(part, self.sketch)

    def duplicates(self, other: "Case") -> bool:
        """Whether two cases that have been investigated are one bug."""
        if self.cause and self.cause == other.cause and self._may_share_cause(other):
            return True
        if self.passes and other.passes:
            return self._shares_pass_and_op(other)
        if self.failure.bucket != other.failure.bucket or {self.also_on_cpu, other.also_on_cpu} == {
            True,
            False,
        }:
            return False
        if self.recurrence is other.recurrence is not Recurrence.RELIABLE:
            return True  # neither was shrunk, so nothing tells them apart
        if self.failure.is_specific and all(
            self._nests(*x) for x in permutations([self.sketch, other.sketch])
        ):
            return True  # a trait that one of them lacks is one that the shrinker could not get rid of
        return self.explains(other) or other.explains(self)

    def _shares_pass_and_op(self, other: "Case") -> bool:
        """One pass can have many bugs, and one bug can be cured by taking away any of several passes."""
        have_an_op = not {*self.ops}.isdisjoint(other.ops) or not (self.ops or other.ops)
        is_same_device = {self.also_on_cpu, other.also_on_cpu} != {True, False}
        passes = {*self.passes}, {*other.passes}
        are_alike = self.failure.kind is other.failure.kind and (
            passes[0] <= passes[1] or passes[1] <= passes[0]
        )
        return are_alike and have_an_op and is_same_device

    def _may_share_cause(self, other: "Case") -> bool:
        """A hidden bug is worse than a duplicate, so without a change to blame they must also fail alike."""
        is_regression = self.on_base is other.on_base is OnBase.PASSES
        return is_regression or self.failure.signature == other.failure.signature

    def _nests(self, part: Sketch, whole: Sketch) -> bool:
        """A traceback pins a cause down well enough to ignore more differences than a wrong result does."""

        def family(keyword: str) -> str:
            kind = CONSTRUCTS[keyword]
            return (kind.wider_family if self.failure.is_specific else kind.family) or keyword

        def alike(keyword: str) -> set[str]:
            return {other for other in CONSTRUCTS if family(other) == family(keyword)}

        return all(anatomy.nests(whole.towers, list(map(alike, tower))) for tower in part.towers)

    def name(self) -> str:
        """The same for the same bug in another campaign, as far as shrinking gets to the same nesting."""
        identity = repr((self.failure.bucket, self.test.nesting, sorted(self.traits)))
        return f"{self.failure.kind}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Moment:
    """How far a campaign had got."""

    index: int  # of a program
    cpu_seconds: float = 0
    seconds: float = 0

    def earliest(self, other: "Moment") -> "Moment":
        """By each measure for itself, since lanes and shards do not finish programs in order."""
        return Moment(*map(min, astuple(self), astuple(other)))


@dataclass(frozen=True, eq=False)
class Sighting:
    case: Case
    at: Moment


@dataclass(eq=False)
class Finding:
    id: str
    case: Case
    first: Moment
    count: int = 1
    in_baseline: bool = False
    notes: dict[str, str] = field(default_factory=dict)  # by file name, what else is stored with it
    seen_in: tuple[Sketch, ...] = ()  # the first few programs that showed it, before any shrinking
    symptoms: tuple[Symptom, ...] = ()  # of the shrunk failures that it has taken in

    @property
    def known(self) -> str | None:
        return self.case.known

    @property
    def is_new(self) -> bool:
        return self.case.is_new and not self.in_baseline

    @property
    def rank(self) -> tuple[int, ...]:
        """The order in which a maintainer would want to read findings."""
        return not self.is_new, self.case.severity, not self.case.shrunk, -self.count

    def absorb(self, at: Moment, seen_in: Sequence[Sketch] = (), count: int = 1) -> None:
        self.count += count
        self.seen_in = (*self.seen_in, *seen_in)[:_SKETCHES]
        self.first = self.first.earliest(at)
