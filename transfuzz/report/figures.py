"""The numbers behind the page's charts and grids. The templates only draw them."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from transfuzz.anatomy.coverage import ADJECTIVES, ROLES
from transfuzz.campaign.state import Tally
from transfuzz.constructs import CONSTRUCTS
from transfuzz.execution.target import Identity
from transfuzz.known.regression import Regression
from transfuzz.results.records import Column
from transfuzz.triage.finding import Finding

_TICKS = 5
_SHADES = 6
_KEYWORDS = list(CONSTRUCTS)

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Chart:
    """Positions run from 0 to 1, with the origin at the lower left."""

    points: list[tuple[float, float]]
    x_ticks: Ticks
    y_ticks: Ticks
    unit: str


def programs_over_time(tally: Tally) -> Chart:
    return _chart([(0, 0), *tally.timeline, (tally.seconds, tally.programs)])


def findings_over_time(findings: Iterable[Finding], seconds: float) -> Chart:
    times = sorted(min(finding.first.seconds, seconds) for finding in findings)
    steps = [(time, count + up) for count, time in enumerate(times) for up in (0, 1)]
    return _chart([(0, 0), *steps, (seconds, len(times))])


def _chart(points: Sequence[tuple[float, int]]) -> Chart:
    width, height = max(1.0, *(x for x, _ in points)), max(1, *(y for _, y in points))
    scale, unit = (
        (3600, "hours") if width >= 4 * 3600 else (60, "minutes") if width >= 240 else (1, "seconds")
    )
    top = math.ceil(height / _step(height)) * _step(height)
    return Chart([(x / width, y / top) for x, y in points], _ticks(width / scale), _ticks(top), unit)


def _step(span: float) -> int:
    """The least of 1, 2, 5, 10, 20 and so on that makes few enough ticks."""
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return int(next(step for step in steps if span / step <= _TICKS))


def _ticks(span: float) -> Ticks:
    return [(value / span, f"{value:,}") for value in range(0, int(span) + 1, _step(span))]


Grid = dict[str, dict[str, tuple[int, int]]]  # by row and column, a number of programs and its shade


def heat_map(nested: Counter[str]) -> Grid:
    """By outer and inner construct."""
    return _shaded(
        {outer: {inner: nested[f"{outer} > {inner}"] for inner in _KEYWORDS} for outer in _KEYWORDS}
    )


def operand_map(operands: Counter[str]) -> Grid:
    """By kind of operand, and construct."""
    kinds = [f"{role} {adjective}" for role in ROLES for adjective in ADJECTIVES]
    return _shaded(
        {kind: {keyword: operands[f"{keyword} {kind}"] for keyword in _KEYWORDS} for kind in kinds}
    )


def _shaded(rows: dict[str, dict[str, int]]) -> Grid:
    """Shade 0 is for none."""
    counts = [count for row in rows.values() for count in row.values() if count] or [1]
    least, spread = min(counts), max(math.log(max(counts) / min(counts)), 1e-9)

    def cell(count: int) -> tuple[int, int]:
        return count, 1 + round((_SHADES - 1) * math.log(count / least) / spread) if count else 0

    return {name: {column: cell(count) for column, count in row.items()} for name, row in rows.items()}


@dataclass(frozen=True)
class Matrix:
    """A recorded column stands for all releases up to the next. A measured one is a run of `regress`."""

    recorded: list[Version]
    measured: list[Column]
    rows: dict[str, list[tuple[str, str]]]  # a status and a message for each column


def regression_matrix(regressions: Sequence[Regression], columns: Sequence[Column], device: str) -> Matrix:
    edges = {edge for each in regressions for r in each.affected for edge in (r.first, r.fixed) if edge}
    recorded, measured = sorted(edges), sorted(columns, key=_order)
    headers = {each.name: each for each in regressions}
    results = [
        {row.name: (row.status.value, row.message) for row in column.regressions} for column in measured
    ]
    rows = {
        name: [_recorded(headers.get(name), Identity(str(version), "", device)) for version in recorded]
        + [result.get(name, ("not run", "")) for result in results]
        for name in dict.fromkeys([*headers, *(name for result in results for name in result)])
    }
    return Matrix(recorded, measured, rows)


def _recorded(regression: Regression | None, identity: Identity) -> tuple[str, str]:
    if regression and (affected := regression.range_of(identity)):
        return "still fails", affected.signature
    return ("passes", "") if regression and regression.is_measured(identity) else ("unknown", "")


def _order(column: Column) -> tuple[Version, str]:
    try:
        return Version(column.jax), column.device
    except InvalidVersion:
        return Version("0"), column.device
