"""The search itself, which knows nothing of versions, commits or processes."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

P = TypeVar("P")


class Verdict(Enum):
    """Of a point, against the one that the search starts from."""

    SAME = auto()
    DIFFERS = auto()
    CANNOT_TELL = auto()


@dataclass(frozen=True)
class Boundary(Generic[P]):
    same: P
    differs: P | None  # None if no point was found to
    between: Sequence[P]  # skipped, or left untried among skipped ones


def boundary(
    points: Sequence[P],
    probe: Callable[[list[P]], Iterable[Verdict]],
    *,
    width: int = 1,
    gallop: bool = False,
    doubts: int = 0,
    patience: float = math.inf,
) -> Boundary[P]:
    """Finds a place at which the points cease to be the same as `points[0]`.

    It opens with the last point, or, to find a near place cheaply, with a `gallop` towards it. `probe`
    gets up to `width` points at once, and none twice.

    A point between two skipped ones is likely to be skipped too. `doubts` says how many of those to try
    while no point is known to differ, and `patience` how many in all.
    """
    verdicts = {0: Verdict.SAME}
    strides = itertools.takewhile(lambda i: gallop and i < len(points), (4**k for k in itertools.count()))
    opening = sorted({*strides, len(points) - 1})
    tried_amid_skips = 0
    while True:
        end = min((i for i in verdicts if verdicts[i] is Verdict.DIFFERS), default=len(points))
        start = max(i for i in verdicts if i < end and verdicts[i] is Verdict.SAME)
        found = end < len(points)
        runs = itertools.groupby(range(start, end), key=verdicts.__contains__)
        gaps = [list(gap) for tried, gap in runs if not tried]
        if not found and (ahead := [i for i in opening if i not in verdicts]):
            batch = ahead[:width]
        elif outer := [gap for gap in gaps if gap[0] == start + 1 or gap[-1] == end - 1]:
            batch = _spread(max(outer, key=len), width)
        elif gaps and tried_amid_skips < (patience if found else doubts):
            batch = _spread(max(gaps, key=len), width)
            tried_amid_skips += len(batch)
        else:
            return Boundary(points[start], points[end] if found else None, points[start + 1 : end])
        verdicts.update(zip(batch, probe([points[i] for i in batch]), strict=True))


def _spread(gap: list[int], count: int) -> list[int]:
    """Points that cut it into even parts."""
    return sorted({gap[len(gap) * k // (count + 1)] for k in range(1, count + 1)})
