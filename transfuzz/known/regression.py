"""What is known of one bug."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from transfuzz import anatomy
from transfuzz.execution.target import Identity
from transfuzz.oracle.signatures import short_signature
from transfuzz.triage.finding import Case
from transfuzz.worker.patches import Edit

KINDS = "bug", "limitation"
_OF_A_DEVICE = re.compile(r"^(AssertionError|crash|hang)|(Xla|Jax)RuntimeError|(?i:not (almost )?equal)")


@dataclass(frozen=True)
class Affected:
    """The versions from `first` up to, and not including, `fixed`."""

    first: Version
    fixed: Version | None
    devices: tuple[str, ...]
    signature: str

    @property
    def is_on_any_device(self) -> bool:
        """Whether JAX's Python raises it. A wrong number or a crash may be one device's alone."""
        return not _OF_A_DEVICE.search(self.signature)

    def holds(self, version: Version) -> bool:
        return self.first <= version and (self.fixed is None or version < self.fixed)


@dataclass(frozen=True)
class Pattern:
    """What a failure of this bug looks like."""

    nesting: tuple[frozenset[str], ...]
    traits: frozenset[str]
    signature: re.Pattern[str]
    ops: frozenset[str] = frozenset()  # functions of the catalogue, of which it has one
    points: frozenset[str] = frozenset()  # special numbers, at one of which it calls that

    def matches(self, case: Case) -> bool:
        signature = case.failure.signature
        return (
            any(map(self.signature.search, [signature, short_signature(signature)]))
            and self.traits <= case.traits
            and (not self.ops or not self.ops.isdisjoint(case.traits))
            and (not self.points or case.test.point in self.points)
            and anatomy.nests(case.sketch.towers, self.nesting)
        )


@dataclass(frozen=True)
class Tried:
    """The versions of which something is known."""

    oldest: Version | None = None
    gaps: tuple[SpecifierSet, ...] = ()

    def holds(self, version: Version) -> bool:
        is_older = self.oldest is not None and version < self.oldest
        return not is_older and not any(gap.contains(version, prereleases=True) for gap in self.gaps)


class Variant(NamedTuple):
    """An edit of the script after which it passes."""

    old: str
    new: str


@dataclass(frozen=True)
class Regression:
    """A script without a header has these defaults, and must pass everywhere."""

    path: Path
    source: str = ""
    kind: str = "bug"
    needs: tuple[str, ...] = ()
    measured: Mapping[str, Tried] = field(default_factory=lambda: {"cpu": Tried()})  # by device
    affected: tuple[Affected, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    patch: tuple[Edit, ...] = ()  # to JAX, which cures it
    rewrites: tuple[str, ...] = ()  # of a program, each of which takes its trigger away
    title: str = ""  # for a report
    culprit: str = ""  # the commit of JAX's that brought it
    variants: tuple[Variant, ...] = ()

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def fix(self) -> Path:
        """Where a patch that JAX could merge lies, if there is one."""
        return self.path.with_suffix(".patch")

    def needs_no_cure(self, case: Case) -> bool:
        """Whether a pattern that names its function says all that a cure could.

        It does if that function raises one error in one place. It also does if the bug has no cure, because
        the function fails at any point, and `case` is nothing but that function.
        """
        is_bare = case.test.is_one_call and not (self.patch or self.rewrites)
        return (case.failure.is_specific or is_bare) and any(x.ops and x.matches(case) for x in self.patterns)

    def range_of(self, identity: Identity) -> Affected | None:
        """On a device that was not tried, it is another's, if that does not depend on the device."""
        version = Version(identity.jax)
        holding = [each for each in self.affected if each.holds(version)]
        if identity.device not in self.measured:
            holding += [replace(x, devices=(identity.device,)) for x in holding if x.is_on_any_device]
        return next((each for each in holding if identity.device in each.devices), None)

    def may_be_older(self, affected: Affected) -> bool:
        """Whether its `first` is only the oldest release that was tried."""
        return all(self.measured[device].oldest == affected.first for device in affected.devices)

    def is_measured(self, identity: Identity) -> bool:
        """Where a device was not tried, only what does not depend on the device is known."""
        version = Version(identity.jax)
        if self._was_tried(identity.device, version):
            return True
        elsewhere = any(tried.holds(version) for tried in self.measured.values())
        return elsewhere and (
            bool(self.range_of(identity)) or not any(x.holds(version) for x in self.affected)
        )

    def _was_tried(self, device: str, version: Version) -> bool:
        return device in self.measured and self.measured[device].holds(version)


def lookalikes(
    regressions: Sequence[Regression], identity: Identity | None, case: Case
) -> Iterator[Regression]:
    """The bugs of this JAX, or of any, that `case` may be. A bug outside its ranges is a new finding."""
    places = [identity, *[replace(identity, device="cpu")] * bool(case.also_on_cpu)] if identity else []
    for regression in regressions:
        is_in_range = not places or any(map(regression.range_of, places))
        if is_in_range and any(each.matches(case) for each in regression.patterns):
            yield regression
