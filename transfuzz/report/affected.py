"""Which versions a finding affects, as far as anyone has looked."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec

from transfuzz.bisection.repository import URL
from transfuzz.known.regression import Affected, Regression
from transfuzz.results import records
from transfuzz.triage.finding import Finding

_LISTED = 6  # versions, beyond which only the ends are named


def affected_versions(finding: Finding, known_as: Regression | None) -> list[str]:
    """Sentences, in plain text. None if it has been tried on one version alone."""
    lines = [f"Known in {', '.join(ranges(known_as))}."] if known_as and known_as.affected else []
    return [*lines, *noted(finding.notes)]


def noted(notes: Mapping[str, str]) -> list[str]:
    """What `history` and `bisect` have found."""
    lines = []
    if text := notes.get(records.HISTORY):
        history = msgspec.convert(json.loads(text), records.History)
        where = " with a GPU" if history.device == "gpu" else ""
        lines += [f"Fails on {_some(history.affected)}{where}."] if history.affected else []
        lines += [f"Passes on {_some(history.passed)}{where}."] if history.passed else []
    if text := notes.get(records.BISECTION):
        lines += _bisected(msgspec.convert(json.loads(text), records.Bisection))
    return lines


def ranges(regression: Regression) -> Iterator[str]:
    """Neighbours that differ only in their error are one."""
    joined: list[Affected] = []
    for each in sorted(regression.affected, key=lambda each: (each.devices, each.first)):
        if joined and (joined[-1].fixed, joined[-1].devices) == (each.first, each.devices):
            joined[-1] = replace(joined[-1], fixed=each.fixed)
        else:
            joined.append(each)
    for each in joined:
        where = "" if each.devices == ("cpu",) else f" on {' and '.join(each.devices)}"
        first = f"{each.first} (the oldest tried)" if regression.may_be_older(each) else each.first
        yield f"{first} {f'until the fix in {each.fixed}' if each.fixed else 'and later'}{where}"


def _some(versions: list[str]) -> str:
    if len(versions) <= _LISTED:
        return ", ".join(versions)
    return f"{len(versions)} of the versions from {versions[0]} to {versions[-1]}"


def _bisected(found: records.Bisection) -> Iterator[str]:
    if found.first_bad:
        yield f"A regression: last good {found.last_good}, first bad {found.first_bad}."
    if found.first_fixed:
        yield f"Fixed in {found.first_fixed}."
    if found.commit:
        yield f"The commit is {URL}/commit/{found.commit}"
    elif found.blame and found.blame != "jax":
        yield f"The change is in {found.blame}, and not in JAX's own code."
