"""Finds a derivative that has lost all its digits: exactly 0, where it is small and no more.

Finite differences in the function's own precision see nothing there, so these are taken in float64.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves, tree_map

from . import source
from .against_loops import mismatch, raised
from .analysis import Analysis
from .composition_runner import execute
from .derivatives import Trial
from .leaves import is_float, numbers
from .numerical import Estimate
from .plan import Layer
from .results import NOT_APPLICABLE, PASSED, Result
from .tree_difference import Difference, show, subscript

_ELEMENTS = 16  # of a gradient, each of which takes finite differences of its own
_SMALLEST = 1e-30  # far enough from the end of float32's range
_NUDGES = 24
_SENTENCE = (
    "{lead} is 0, where finite differences in float64 give {expected}, and it stays 0 nearby. Rounding has "
    "taken all its digits. If so small a derivative does not matter to you, skip `accuracy`."
)


def examine(layer: Layer, analysis: Analysis) -> Result:
    code = source.composition([layer], analysis.facts)

    def zeros(names: dict[str, Any]) -> list[Any]:
        return [numbers(leaf) == 0 for leaf in tree_leaves(execute(code, names)["result"])]

    try:
        are_zero = zeros(analysis.names())
    except Exception as error:
        refused = raised(error)
        return (
            refused if refused.status == NOT_APPLICABLE else Result(NOT_APPLICABLE, "The derivative raises.")
        )
    if analysis.options.surrogate or analysis.anatomy.stops_gradients or analysis.eps > 1e-6:
        return Result(NOT_APPLICABLE, "Its derivative is a surrogate, or in half precision.")
    if not any(map(np.any, are_zero)):
        return Result(PASSED)
    lost: list[tuple[int, tuple[int, ...], Difference]] = []
    with analysis.widened() as wide, suppress(Exception):  # its rule may not take float64
        if wide:
            lost = list(_not_zero(Trial(execute(code, wide.names()), [layer], wide), layer, are_zero))
    for seed in range(_NUDGES):  # terms that cancel give 0 by chance
        if lost:
            with suppress(Exception):
                still = zeros(_nudged(analysis, seed))
                lost = [(leaf, index, each) for leaf, index, each in lost if still[leaf][index]]
    return replace(mismatch(lost[0][2], _SENTENCE), code=analysis.shown(code)) if lost else Result(PASSED)


def _not_zero(
    trial: Trial, layer: Layer, are_zero: list[Any]
) -> Iterator[tuple[int, tuple[int, ...], Difference]]:
    places = [(leaf, tuple(index)) for leaf, each in enumerate(are_zero) for index in np.argwhere(each)]
    if layer.kind == "jvp":
        rungs, lead, names = (
            list(trial.ladder(trial.direction())),
            "The derivative of `{}`",
            trial.output_names,
        )
        columns = ([_element(rung[leaf], index) for rung in rungs] for leaf, index in places)
    else:
        lead, names = "The derivative with respect to `{}`", trial.input_names
        places = places[: 0 if trial.is_symmetric else _ELEMENTS]
        columns = ([rung[0] for rung in trial.projected(trial.unit(*place))] for place in places)
    for (leaf, index), column in zip(places, columns):
        sharp = [x for x in column if abs(x.value) > _SMALLEST and x.error < 0.1 * abs(x.value)]
        # A coarse step may reach over a kink, and so two have to agree.
        if len(sharp) > 1 and abs(sharp[0].value - sharp[1].value) <= sharp[0].error + sharp[1].error:
            path, value = names[leaf] + subscript(index), min(sharp, key=lambda x: x.error).value
            yield leaf, index, Difference("accuracy", path, show(value.item()), "0", lead.format(path))


def _element(estimate: Estimate, index: tuple[int, ...]) -> Estimate:
    value, truncation, rounding = (np.asarray(part)[index] for part in estimate[:3])
    return Estimate(value, truncation, rounding, estimate.step)


def _nudged(analysis: Analysis, seed: int) -> dict[str, Any]:
    rng = np.random.RandomState(seed)

    def nudged(leaf: Any) -> Any:
        return (
            jnp.asarray(numbers(leaf) * rng.uniform(0.99, 1.01, leaf.shape), leaf.dtype)
            if is_float(leaf)
            else leaf
        )

    return {**analysis.names(), **{name: tree_map(nudged, x) for name, x in analysis.function.values.items()}}
