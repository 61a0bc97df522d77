"""Turns measurements into a header."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import tomlkit
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from transfuzz.bisection.history import ran
from transfuzz.known.header import BLOCK, FORMAT
from transfuzz.known.regression import Affected, Pattern, Regression
from transfuzz.scripts.endings import Ending, Failed


def measured(regression: Regression, endings: Mapping[Version, Ending]) -> Regression:
    """With these endings on the CPU in place of what it said of the CPU. At least one was not skipped."""
    signatures = {version: _signature(ending, regression) for version, ending in ran(endings).items()}
    runs = [list(versions) for _, versions in itertools.groupby(signatures, signatures.get)]
    affected, gaps = [], []
    for versions, after in itertools.zip_longest(runs, [run[0] for run in runs[1:]]):
        if signature := signatures[versions[0]]:
            affected.append(Affected(versions[0], after, ("cpu",), signature))
        # A skipped release is taken to behave like its neighbours only if they agree.
        if any(versions[-1] < version and (after is None or version < after) for version in endings):
            gaps.append(SpecifierSet(f">{versions[-1]}" + (f",<{after}" if after else "")))
    for old in regression.affected:
        if devices := tuple(device for device in old.devices if device != "cpu"):
            affected.append(replace(old, devices=devices))
    return replace(
        regression,
        measured_from=runs[0][0],
        measured_on=tuple(dict.fromkeys(["cpu", *regression.measured_on])),
        unmeasured=tuple(gaps),
        affected=tuple(affected),
    )


def _signature(ending: Ending, regression: Regression) -> str | None:
    """One that the header already has comes first, since its author may have chosen it."""
    if not isinstance(ending, Failed):
        return None
    chosen = [each.signature for each in regression.affected if each.signature in ending.text]
    return max(chosen, key=len, default=ending.signature)


def with_header(regression: Regression, body: str) -> str:
    fields = {
        "format": FORMAT,
        "source": regression.source,
        "kind": regression.kind,
        "needs": list(regression.needs),
        "measured_from": str(regression.measured_from or ""),
        "measured_on": list(regression.measured_on),
        "unmeasured": [",".join(sorted(map(str, gap), reverse=True)) for gap in regression.unmeasured],
        "affected": [_affected(each, regression.measured_on) for each in regression.affected],
        "pattern": [_pattern(each) for each in regression.patterns],
    }
    lines = [f"/// {BLOCK}", *tomlkit.dumps(_given(fields)).strip().split("\n"), "///"]
    return "".join(f"# {line}".rstrip() + "\n" for line in lines) + body


def _affected(affected: Affected, measured_on: tuple[str, ...]) -> dict[str, Any]:
    return _given(
        {
            "first": str(affected.first),
            "fixed": str(affected.fixed or ""),
            "devices": list(affected.devices) if affected.devices != measured_on else [],
            "signature": affected.signature,
        }
    )


def _pattern(pattern: Pattern) -> dict[str, Any]:
    expression = pattern.signature.pattern
    return {
        "nesting": " > ".join("|".join(sorted(level)) for level in pattern.nesting),
        **_given({"traits": sorted(pattern.traits)}),
        "signature": tomlkit.string(expression, literal="'" not in expression and expression.isprintable()),
    }


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
