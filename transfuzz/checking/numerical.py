"""Holds a derivative against finite differences that know their own error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

import numpy as np

from .tree_difference import largest

Array = Any
# In units of the cube root of the dtype's epsilon, which balances rounding against curvature at a scale of 1.
_STEPS = 1, 8, 1 / 8, 1 / 64, 64, 1 / 512, 512
_SHARP = 0.01  # an estimate with this share of error ends the search
_USEFUL = 0.1  # and one with this counts as a check
CERTAIN = 3  # tolerances, by which a derivative has to be off


class Estimate(NamedTuple):
    value: Array
    truncation: Array  # the error that a smaller step would cure
    rounding: Array  # and that which it would not
    step: float
    slack: float = 0  # by which the derivative itself may be off

    @property
    def error(self) -> Array:
        return self.truncation + self.rounding + self.slack

    def admits(self, value: Array) -> Array:
        return np.abs(value - self.value) <= self.error

    def is_within(self, share: float) -> Array:
        """Of the largest value. What is constant counts too."""
        is_constant = (self.value == 0) & (self.truncation == 0)
        return (self.error - self.slack <= share * largest(self.value)) | is_constant


@dataclass(frozen=True)
class Miss:
    leaf: int
    index: tuple[int, ...]
    claimed: complex
    measured: complex
    tolerance: float


def estimates(
    f: Callable[[list[Array]], list[Array]], point: Sequence[Array], way: Sequence[Array], eps: float
) -> Iterator[list[Estimate]]:
    """Of each output's derivative along `way`, at one step after another."""
    middle = f(list(point))
    reach = max(largest(x[v != 0]) for x, v in zip(point, way))
    for step in (factor * eps ** (1 / 3) for factor in _STEPS):
        if step > max(1, reach) / 2:
            continue
        # A step may leave the function's domain, and a smaller one may not.
        with suppress(Exception), np.errstate(all="ignore"):
            around = [f([x + k * step * v for x, v in zip(point, way)]) for k in (-2, -1, 1, 2)]
            found = [_estimate(samples, step, eps, reach) for samples in zip(*around, middle)]
            yield found


def _estimate(samples: Sequence[Array], step: float, eps: float, reach: float) -> Estimate:
    """Curvature makes the two central differences disagree, and a kink the two one-sided ones."""
    far_left, left, right, far_right, middle = samples
    near, far = (right - left) / (2 * step), (far_right - far_left) / (4 * step)
    kink = (4 * (right + left) - 6 * middle - far_right - far_left) / (2 * step)
    rounding = 2 * eps * (max(map(largest, samples)) + reach * np.abs(near)) / step
    return Estimate((4 * near - far) / 3, 2 * (np.abs(near - far) + np.abs(kink)), 2 * rounding, step)


def weigh(claimed: Sequence[Array], ladder: Iterator[list[Estimate]], rtol: float) -> Miss | bool:
    """An element that is surely wrong, or else whether any is confirmed."""
    rungs: list[list[Estimate]] = []

    def confirmed(share: float) -> list[Array]:
        return [
            np.any([rung[i].admits(claim) & rung[i].is_within(share) for rung in rungs], axis=0)
            for i, claim in enumerate(claimed)
        ]

    with np.errstate(all="ignore"):
        for rung in ladder:
            rungs.append([x._replace(slack=max(x.slack, rtol * largest(x.value))) for x in rung])
            if all(map(np.all, confirmed(_SHARP))):
                return True
        # Next to a pole or a kink, one NaN spoils whatever it is added to.
        is_smooth = any(all(each.is_within(_USEFUL).all() for each in rung) for rung in rungs)
        for i, claim in enumerate(claimed):
            column = [rung[i] for rung in rungs]
            for estimate in sorted(column, key=lambda each: largest(each.error)):
                is_off = np.abs(claim - estimate.value) > CERTAIN * estimate.error
                wrong = np.where(np.isfinite(claim), is_off, is_smooth)
                if (wrong := wrong & _is_trusted(estimate, column, claim)).any():
                    at = tuple(map(int, np.argwhere(wrong)[0]))
                    return Miss(i, at, claim[at], estimate.value[at], estimate.error[at])
        return any(map(np.any, confirmed(_USEFUL)))


def _is_trusted(estimate: Estimate, column: Sequence[Estimate], claim: Array) -> Array:
    """A step may stride over a pole or a ripple, so a finer one has to bear it out, and none differ."""
    is_resolved = estimate.truncation <= 0.1 * np.abs(estimate.value) + 2 * estimate.rounding
    finer = [other for other in column if other.step < estimate.step]
    agrees = [np.abs(other.value - estimate.value) <= other.error + estimate.error for other in finer]
    return is_resolved & np.all(agrees, axis=0) & np.any([~other.admits(claim) for other in finer], axis=0)
