"""What is known of one bug."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from transfuzz.program import anatomy
from transfuzz.targets.target import Identity
from transfuzz.triage.finding import Case

KINDS = "bug", "limitation"


@dataclass(frozen=True)
class Affected:
    """The versions from `first` up to, and not including, `fixed`."""

    first: Version
    fixed: Version | None
    devices: tuple[str, ...]
    signature: str

    def holds(self, version: Version) -> bool:
        return self.first <= version and (self.fixed is None or version < self.fixed)


@dataclass(frozen=True)
class Pattern:
    """How to tell that a shrunk finding is this bug."""

    nesting: tuple[frozenset[str], ...]
    traits: frozenset[str]
    signature: re.Pattern[str]

    def matches(self, case: Case) -> bool:
        return (
            self.signature.search(case.failure.signature) is not None
            and self.traits <= case.traits
            and anatomy.nests(case.program, self.nesting)
        )


@dataclass(frozen=True)
class Regression:
    """A script without a header has these defaults, and must pass everywhere."""

    path: Path
    source: str = ""
    kind: str = "bug"
    needs: tuple[str, ...] = ()
    measured_from: Version | None = None
    measured_on: tuple[str, ...] = ("cpu",)
    unmeasured: tuple[SpecifierSet, ...] = ()
    affected: tuple[Affected, ...] = ()
    patterns: tuple[Pattern, ...] = ()

    @property
    def name(self) -> str:
        return self.path.stem

    def range_of(self, identity: Identity) -> Affected | None:
        version = Version(identity.jax)
        return next((r for r in self.affected if r.holds(version) and identity.device in r.devices), None)

    def is_measured(self, identity: Identity) -> bool:
        """A device that was never tried is expected to pass only where the bug is on no device."""
        version = Version(identity.jax)
        if self.measured_from and version < self.measured_from:
            return False
        if any(gap.contains(version, prereleases=True) for gap in self.unmeasured):
            return False
        return identity.device in self.measured_on or not any(r.holds(version) for r in self.affected)


def recognise(regressions: Sequence[Regression], identity: Identity, case: Case) -> str | None:
    """The name of the bug that `case` is. Outside a bug's ranges it would be back, which is news."""
    for regression in regressions:
        if regression.range_of(identity) and any(pattern.matches(case) for pattern in regression.patterns):
            return regression.name
    return None
