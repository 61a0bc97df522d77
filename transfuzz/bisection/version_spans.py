"""How a script ended on many versions, in few words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.version import Version

from transfuzz.execution.scripts.endings import Ending, Failed, Skipped, alike
from transfuzz.execution.scripts.missing import passes_through_jax


@dataclass(frozen=True)
class Stretch:
    """Versions that end alike, with no version between them that is known not to."""

    versions: list[Version]
    ending: Ending  # of the first

    def __str__(self) -> str:
        if len(self.versions) <= 2:
            return ", ".join(map(str, self.versions))
        return f"{self.versions[0]} to {self.versions[-1]} ({len(self.versions)} tried)"


def stretches(endings: Mapping[Version, Ending]) -> list[Stretch]:
    """Oldest first. Skipped versions are alike if their reasons are."""
    found: list[Stretch] = []
    for version, ending in sorted(endings.items()):
        last = found[-1].ending if found else None
        if last and (last == ending if isinstance(ending, Skipped) else alike(last, ending)):
            found[-1].versions.append(version)
        else:
            found.append(Stretch([version], ending))
    return found


def ran(endings: Mapping[Version, Ending]) -> dict[Version, Ending]:
    return {version: ending for version, ending in sorted(endings.items()) if not isinstance(ending, Skipped)}


def failed(endings: Mapping[Version, Ending]) -> dict[Version, Failed]:
    return {version: end for version, end in sorted(endings.items()) if isinstance(end, Failed)}


def skipped(endings: Mapping[Version, Ending]) -> dict[Version, str]:
    return {version: end.reason for version, end in sorted(endings.items()) if isinstance(end, Skipped)}


def implicates_jax(endings: Mapping[Version, Ending]) -> bool:
    """Not if all versions raise the same in the script's own code, as for a division by zero."""
    failures = list(failed(endings).values())
    if len(failures) < len(ran(endings)) or not all(alike(each, failures[0]) for each in failures):
        return True
    return any(
        passes_through_jax(each.output) or not re.match(r"(?!Assertion)\w+Error\b", each.message)
        for each in failures
    )


def requirement(
    affected: Sequence[Version], spared: Sequence[Version], *, from_oldest: bool, to_newest: bool
) -> str | None:
    """One that excludes `affected`; None if there are none, or if no version would be left.

    Where the oldest or the newest release of all is affected, so probably are those beyond it.
    """
    if not affected:
        return None
    if not spared and from_oldest and to_newest:
        return None
    below = [version for version in affected if from_oldest and spared and version < min(spared)]
    above = [version for version in affected if to_newest and spared and version > max(spared)]
    clauses = [f">={min(spared)}"] if below else []
    clauses += [f"!={version}" for version in affected if version not in below + above]
    clauses += [f"<{min(above)}"] if above else []
    return "jax" + ",".join(clauses)
