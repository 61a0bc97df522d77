"""Finite differences that know their own error."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Callable, NamedTuple

import numpy as np

from .compare import Array, largest

# From a vector to another, with the size of the terms that went into that one.
Function = Callable[[Array], "tuple[Array, float]"]

_UNIT = 0.737  # of steps, so that none is a multiple of a function's period
_CERTAIN = 5  # estimated errors, by which a derivative has to be off


class Estimate(NamedTuple):
    value: Array
    doubt: Array  # for each element; infinite at a kink, a jump or a pole
    step: float  # the best one for most elements


def usual_step(x: Array, direction: Array, eps: float) -> float:
    """It balances rounding against curvature, if the function turns on the scale of 1 or of its argument."""
    return float(_UNIT * eps ** (1 / 3) * min(largest(x[direction != 0]) or 1, 1))


def central(f: Function, x: Array, direction: Array, step: float) -> Array:
    return (f(x + step * direction)[0] - f(x - step * direction)[0]) / (2 * step)


def estimate(f: Function, x: Array, direction: Array, eps: float) -> Estimate:
    """For each element, the sharpest of the steps that resolve it, provided that all of those agree.

    `eps` is that of the function's arithmetic.
    """
    middle, reach = f(x), largest(x[direction != 0])
    found = {}
    for step in _steps(reach, eps):
        with suppress(Exception):  # a step may leave the function's domain, and a smaller one may not
            found[step] = _at(
                step, [*(f(x + k * step * direction) for k in (-2, -1, 1, 2)), middle], eps, reach
            )
    if not found:
        return Estimate(middle[0] * np.nan, np.full(middle[0].shape, np.inf), 1.0)
    values, errors, resolves = map(np.array, zip(*found.values()))
    usable = np.where(resolves, errors, np.inf)
    best = np.argmin(usable, axis=0)
    value, error = (np.take_along_axis(each, best[None], axis=0)[0] for each in (values, usable))
    # A coarse step may stride over a pole or a ripple. So even a rough finer one counts against it.
    is_finer = np.arange(len(found))[:, None] > best
    disputes = (resolves | is_finer) & (np.abs(values - value) > _CERTAIN * (errors + error))
    doubt = np.where(disputes.any(axis=0), np.inf, _CERTAIN * error)
    return Estimate(value, doubt, list(found)[np.bincount(best, minlength=1).argmax()])


def _steps(reach: float, eps: float) -> Iterator[float]:
    """From coarse to fine: on the scale of 1, and on that of an argument that is far from 1."""
    decades = range(1, round(-np.log10(eps) / 3) + 3)
    scales = [1, reach] if 0 < reach < 0.1 or (reach > 100 and eps > 1e-10) else [1]
    steps = {_UNIT * scale * 10.0**-decade for scale in scales for decade in decades}
    # One that is hardly above rounding tells a staircase from the slope that it follows.
    finest = min(eps**-0.2, 1e3) * eps * reach
    return (step for step in sorted({*steps, 10 * _UNIT * finest}, reverse=True) if step > finest)


def _at(
    step: float, samples: list[tuple[Array, float]], eps: float, reach: float
) -> tuple[Array, Array, Array]:
    """The slopes, their errors, and whether this step resolves each.

    Curvature makes the two central differences disagree, and a kink the two one-sided ones.
    """
    far_left, left, right, far_right, middle = (values for values, _ in samples)
    near, far = (right - left) / (2 * step), (far_right - far_left) / (4 * step)
    kink = (4 * (right + left) - 6 * middle - far_right - far_left) / (2 * step)
    truncation = np.abs(near - far) + np.abs(kink)
    # Where it seems flat, a sum inside the function may have absorbed the step.
    terms = max(size for _, size in samples) + reach * np.abs(near) + (near == 0)
    rounding = 4 * eps * terms / step
    sharpness = max(1e-3, eps**0.25)
    resolves = truncation <= sharpness * np.abs(near) + 2 * rounding
    return (4 * near - far) / 3, truncation + rounding, resolves
