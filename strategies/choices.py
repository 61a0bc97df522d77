"""The few kinds of choice that the strategies make. Each shrinks towards its first or smallest answer."""

import linecache
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import TypeVar

from hypothesis import strategies as st

from transfuzz.strategies.tape import Tape, site

T = TypeVar("T")

_RESOLUTION = 256
_FINE = 2**16  # some weights are a thousandth of their total
_integers = cache(st.integers)


class Choices:
    def __init__(self, draw: st.DrawFn, tape: Tape | None = None) -> None:
        self._draw, self._tape = draw, tape
        self.sizes: Sequence[int] = ()  # those that a graph's axes have

    def between(self, low: int, high: int) -> int:
        if self._tape is None:
            return self._draw(_integers(low, high))
        return self._tape.choose(_site(), low, high, lambda: self._draw(_integers(low, high)))

    def size(self, low: int, high: int) -> int:
        """For a new axis. Outside a graph, it lies between these."""
        return self.one_of(self.sizes) if self.sizes else low if low == high else self.between(low, high)

    def chance(self, probability: float) -> bool:
        return probability > 0 and self.between(0, _RESOLUTION - 1) >= (1 - probability) * _RESOLUTION

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def weighted(self, weights: Mapping[T, float]) -> T:
        point = (self.between(0, _FINE - 1) + 0.5) / _FINE * sum(weights.values())
        bounds = accumulate(weights.values())
        return next(option for option, bound in zip(weights, bounds, strict=True) if point < bound)

    def shuffled(self, items: Sequence[T]) -> list[T]:
        remaining = list(items)
        return [remaining.pop(self.between(0, len(remaining) - 1)) for _ in items]

    def split(self, items: Sequence[T], probability: float, at_least: int = 0) -> tuple[list[T], list[T]]:
        """Those chosen, each with `probability`, and the rest; both in a drawn order."""
        chosen: list[T] = []
        rest: list[T] = []
        for item in self.shuffled(items):
            (chosen if len(chosen) < at_least or self.chance(probability) else rest).append(item)
        return chosen, rest


def _site() -> str:
    frame = sys._getframe(2)
    while frame.f_back and (frame.f_code.co_filename == __file__ or frame.f_code.co_name == "<lambda>"):
        frame = frame.f_back
    return _site_at(frame.f_code.co_qualname, frame.f_code.co_filename, frame.f_lineno)


@cache
def _site_at(function: str, file: str, line: int) -> str:
    return site(function.partition(".<locals>.<")[0], linecache.getline(file, line))
