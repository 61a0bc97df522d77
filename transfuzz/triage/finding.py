"""A failing program, from its first sighting to the finding that is reported."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program import anatomy
from transfuzz.program.syntax import Program
from transfuzz.targets.runner import History

# Constructs that can stand in for one another in one bug. A traceback pins a cause down well enough to
# ignore more differences than a wrong result does.
_ALIKE = [{"grad", "vjp"}]
_ALIKE_IF_RAISED = [{"grad", "vjp", "jvp"}, {"jit", "scan", "cond"}]


class Recurrence(StrEnum):
    UNCONFIRMED = "unconfirmed"  # not yet tried in a fresh process
    RELIABLE = "reliable"
    STATEFUL = "stateful"  # needs what the worker had run before
    FLAKY = "flaky"


@dataclass(frozen=True)
class Case:
    """A program and how it fails."""

    program: Program
    failure: Failure
    history: History = ()  # what has to, or may have to, run first
    recurrence: Recurrence = Recurrence.UNCONFIRMED
    shrunk: bool = False
    works_if: dict[str, str] = field(default_factory=dict)

    @cached_property
    def traits(self) -> frozenset[str]:
        return anatomy.traits(self.program)

    def explains(self, other: "Case") -> bool:
        """Whether `other` fails in the same way, and has in it everything that this one has."""
        if self.failure.bucket != other.failure.bucket or not self.traits <= other.traits:
            return False
        families = _ALIKE_IF_RAISED if self.failure.kind is Kind.EXCEPTION else _ALIKE
        return all(
            anatomy.nests(other.program, [next((f for f in families if word in f), {word}) for word in tower])
            for tower in anatomy.towers(self.program)
        )

    def name(self) -> str:
        """The same for the same bug in another campaign, as far as shrinking gets to the same nesting."""
        identity = repr((self.failure.bucket, anatomy.nesting(self.program), sorted(self.traits)))
        return f"{self.failure.kind}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


@dataclass(frozen=True, eq=False)
class Sighting:
    case: Case
    index: int  # of the program in its campaign
    cpu_seconds: float  # the campaign's, when it failed


@dataclass(eq=False)
class Finding:
    id: str
    case: Case
    known: str | None
    first: Sighting
    count: int = 1

    def absorb(self, sighting: Sighting) -> None:
        self.count += 1
        self.first = min(self.first, sighting, key=lambda s: s.cpu_seconds)
