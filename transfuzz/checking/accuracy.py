"""Finds a derivative that has lost all its digits: exactly 0, where it is small and no more.

The usual tolerance goes by the size of the function's values, and so lets that pass.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..calls import text
from ..calls.context import Context
from ..reference.compare import Array, Difference, show
from ..reference.derivative import Derivative
from .against_loops import raised
from .analysis import Analysis
from .derivatives import Claim
from .results import NOT_APPLICABLE, PASSED, Result

Place = tuple[int, tuple[int, ...]]  # a leaf, and an element of it

_ELEMENTS = 16  # of a gradient, each of which takes finite differences of its own
_SMALLEST = 1e-30  # far enough from the end of float32's range
_NUDGES = 24
_SENTENCE = (
    " is 0, where finite differences in float64 give {expected}, and it stays 0 nearby. Rounding has "
    "taken all its digits. If so small a derivative does not matter to you, skip `accuracy`."
)


def examine(context: Context, analysis: Analysis) -> Result:
    subject = analysis.subject
    try:
        claim = Claim(subject.run_cheaply(context), context, subject, analysis.function)
    except Exception as error:
        refused = raised(error)
        return (
            refused if refused.status == NOT_APPLICABLE else Result(NOT_APPLICABLE, "The derivative raises.")
        )
    if subject.surrogate or analysis.eps > 1e-6:
        reason = "is declared a surrogate" if subject.surrogate else "is in half precision"
        return Result(NOT_APPLICABLE, f"Its derivative {reason}.")
    zeros = [
        (i, tuple(map(int, x)))
        for i, leaf in enumerate(claim.got.values())
        for x in np.argwhere(leaf.values == 0)
    ]
    if not zeros or not subject.widens:
        return Result(PASSED)
    derivative = Derivative(subject, context)
    lost = dict(_not_zero(claim, derivative, zeros))
    if lost and derivative.stop_gradient:
        lost = dict(_not_zero(claim, Derivative(subject, context, holds_stopped=True), list(lost)))
    for seed in range(_NUDGES if lost else 0):  # terms that cancel give 0 by chance
        with suppress(Exception):
            nearby = subject.scaled(np.random.default_rng(seed), 0.01)
            values = [leaf.values for leaf in nearby.leaves(nearby.run_cheaply(context)).values()]
            lost = {(leaf, index): slope for (leaf, index), slope in lost.items() if values[leaf][index] == 0}
    for (leaf, index), slope in lost.items():
        fault = claim.fault(Difference("accuracy", claim.names[leaf], show(slope), "0", index), _SENTENCE)
        return replace(
            fault, code=analysis.shown(text.composition(context, subject.facts)), signature="accuracy"
        )
    return Result(PASSED)


def _not_zero(claim: Claim, derivative: Derivative, zeros: list[Place]) -> Iterator[tuple[Place, Array]]:
    with np.errstate(all="ignore"):
        if claim.is_reverse:
            units = (claim.unit(*place) for place in zeros[: 0 if claim.is_symmetric else _ELEMENTS])
            estimates = [[each[0] for each in derivative.along(derivative.direction(unit))] for unit in units]
        else:
            shapes = [leaf.values.shape for leaf in claim.got.values()]
            starts = np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes)])
            places = [starts[leaf] + np.ravel_multi_index(index, shapes[leaf]) for leaf, index in zeros]
            estimates = list(np.transpose([each[places] for each in derivative.along(derivative.tangents())]))
    for place, (slope, doubt) in zip(zeros, estimates):
        if abs(slope) > max(_SMALLEST, 2 * abs(doubt)):
            yield place, slope
