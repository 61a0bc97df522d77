"""A script's history, for the terminal and as JSON. `docs/bisection.md` defines the keys."""

from collections.abc import Iterator, Mapping
from typing import Any

from packaging.version import Version
from rich.console import Console
from rich.text import Text

from transfuzz.bisection.version_spans import Stretch, failed, implicates_jax, skipped, stretches
from transfuzz.execution.scripts.endings import Ending, Failed, Passed, Skipped
from transfuzz.spelling import counted

Endings = Mapping[Version, Ending]

_STYLES = {Passed: "green", Failed: "red", Skipped: "dim"}


def print_timeline(console: Console, endings: Endings) -> None:
    rows = stretches(endings)
    width = max(len(str(row)) for row in rows) + 2
    for row in rows:
        console.print(Text.assemble(str(row).ljust(width), (str(row.ending), _STYLES[type(row.ending)])))


def print_history(
    console: Console, endings: Endings, affected: list[Version], requirement: str | None
) -> None:
    print_timeline(console, endings)
    tried = counted(len(endings) - len(skipped(endings)), "version")
    if not affected:
        console.print(f"\n{tried} ran, and none is affected.")
        return
    console.print(f"\n{tried} ran, and {len(affected)} failed:")
    for failure in _by_failure(endings, affected):
        console.print(f"  {failure.ending}", style="red")
        console.print(f"    {', '.join(map(str, failure.versions))}")
    if not implicates_jax(endings):
        console.print("\nIt passes on none and raises outside JAX, so nothing shows that JAX is the cause.")
    elif not all(version.local for version in affected):
        console.print(
            f"\nTo exclude them: {requirement}" if requirement else "\nNo release is left to require."
        )


def summary(endings: Endings, affected: list[Version], requirement: str | None) -> dict[str, Any]:
    return {
        "affected": [str(version) for version in affected],
        "failures": [stretch_row(failure) for failure in _by_failure(endings, affected)],
        "requirement": requirement,
        "passed": [str(version) for version in sorted(endings) if isinstance(endings[version], Passed)],
        "skipped": skipped_rows(endings),
    }


def stretch_row(stretch: Stretch) -> dict[str, Any]:
    return {"failure": str(stretch.ending), "versions": [str(version) for version in stretch.versions]}


def skipped_rows(endings: Endings) -> list[dict[str, str]]:
    return [{"jax": str(version), "reason": reason} for version, reason in skipped(endings).items()]


def skipped_lines(endings: Endings) -> Iterator[tuple[str, str]]:
    """The versions that share each reason, and that reason."""
    reasons = skipped(endings)
    for reason in dict.fromkeys(reasons.values()):
        yield ", ".join(str(version) for version in reasons if reasons[version] == reason), reason


def _by_failure(endings: Endings, affected: list[Version]) -> list[Stretch]:
    """A failure that went away and came back is one group."""
    groups: dict[tuple[str, ...], Stretch] = {}
    for version, failure in failed({version: endings[version] for version in affected}).items():
        groups.setdefault(failure.phrases, Stretch([], failure)).versions.append(version)
    return list(groups.values())
