"""Turns measurements into a header."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import tomlkit
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from transfuzz.bisection.version_spans import ran
from transfuzz.execution.scripts.endings import Ending, Failed
from transfuzz.known.header import BLOCK, FORMAT_1, FORMAT_2, FORMAT_3
from transfuzz.known.regression import Affected, Pattern, Regression, Tried

# A shebang and a declared encoding count only at the top.
_OPENING = re.compile(r"((?:#!.*\n)?(?:#.*coding[:=].*\n)?)\n*((?s:.*))")


def measured(regression: Regression, endings: Mapping[Version, Ending], device: str = "cpu") -> Regression:
    """With these endings in place of what it said of this device. At least one was not skipped."""
    signatures = {version: _signature(ending, regression) for version, ending in ran(endings).items()}
    runs = [list(versions) for _, versions in itertools.groupby(signatures, signatures.get)]
    affected, gaps = [], []
    for versions, after in itertools.zip_longest(runs, [run[0] for run in runs[1:]]):
        if signature := signatures[versions[0]]:
            affected.append(Affected(versions[0], after, (device,), signature))
        # A skipped release is taken to behave like its neighbours only if they agree.
        if any(versions[-1] < version and (after is None or version < after) for version in endings):
            gaps.append(SpecifierSet(f">{versions[-1]}" + (f",<{after}" if after else "")))
    for old in regression.affected:
        if devices := tuple(other for other in old.devices if other != device):
            affected.append(replace(old, devices=devices))
    # A script without a header says nothing of any device, the CPU included.
    tried = (
        dict(regression.measured) if regression.affected or regression.measured != {"cpu": Tried()} else {}
    )
    tried[device] = Tried(runs[0][0], tuple(gaps))
    return replace(regression, measured=dict(sorted(tried.items())), affected=tuple(affected))


def _signature(ending: Ending, regression: Regression) -> str | None:
    """One that the header already has comes first, since its author may have chosen it."""
    if not isinstance(ending, Failed):
        return None
    chosen = [each.signature for each in regression.affected if each.signature in ending.text]
    return max(chosen, key=len, default=ending.signature)


def with_header(regression: Regression, body: str) -> str:
    devices = tuple(regression.measured)
    usual = regression.measured[devices[0]]
    is_new = (
        any(each.ops for each in regression.patterns)
        or any(
            [regression.patch, regression.rewrites, regression.title, regression.culprit, regression.variants]
        )
        or any(map(regression.may_be_older, regression.affected))
    )
    fields = {
        "format": FORMAT_3
        if any(each.points for each in regression.patterns)
        else FORMAT_2
        if is_new
        else FORMAT_1,
        "title": regression.title,
        "source": regression.source,
        "culprit": regression.culprit,
        "kind": regression.kind,
        "needs": list(regression.needs),
        "measured_on": list(devices),
        **_tried(usual),
        "rewrites": list(regression.rewrites),
        "device": [
            {"name": name, **_tried(own)} for name, own in regression.measured.items() if own != usual
        ],
        "affected": [_affected(each, regression) for each in regression.affected],
        "works": [{key: _code(text) for key, text in each._asdict().items()} for each in regression.variants],
        "pattern": [_pattern(each) for each in regression.patterns],
        "patch": [{key: _code(text) for key, text in edit._asdict().items()} for edit in regression.patch],
    }
    lines = [f"/// {BLOCK}", *tomlkit.dumps(_given(fields)).strip().split("\n"), "///"]
    opening, rest = _OPENING.fullmatch(body).groups()  # type: ignore[union-attr]
    # A PEP 723 block takes in all the comments next to it.
    gap = "\n" if rest.startswith("#") else ""
    return opening + "".join(f"# {line}".rstrip() + "\n" for line in lines) + gap + rest


def _tried(tried: Tried) -> dict[str, Any]:
    gaps = [",".join(sorted(map(str, gap), reverse=True)) for gap in tried.gaps]
    return _given({"measured_from": str(tried.oldest or ""), "unmeasured": gaps})


def _affected(affected: Affected, regression: Regression) -> dict[str, Any]:
    return _given(
        {
            "first": "" if regression.may_be_older(affected) else str(affected.first),
            "fixed": str(affected.fixed or ""),
            "devices": list(affected.devices) if affected.devices != tuple(regression.measured) else [],
            "signature": affected.signature,
        }
    )


def _pattern(pattern: Pattern) -> dict[str, Any]:
    expression = pattern.signature.pattern
    nesting = " > ".join("|".join(sorted(level)) for level in pattern.nesting)
    return {
        **_given({"nesting": nesting, "traits": sorted(pattern.traits), "ops": sorted(pattern.ops)}),
        **_given({"points": sorted(pattern.points)}),
        "signature": tomlkit.string(expression, literal="'" not in expression and expression.isprintable()),
    }


def _code(text: str) -> Any:
    is_block = "\n" in text and "'''" not in text and text.replace("\n", "").isprintable()
    return tomlkit.string(text, literal=True, multiline=True) if is_block else text


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
