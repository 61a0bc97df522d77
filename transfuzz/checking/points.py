"""Tries one transformation at other points, since a rule may be wrong on only one branch."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Callable

import numpy as np

from ..calls.context import Context
from ..reference.leaves import Part, dtype_of, is_array, is_float, numbers
from ..reference.probes import floats
from ..reference.subject import Subject
from . import compositions
from .analysis import Analysis
from .function import Function
from .results import FAILED, NOT_APPLICABLE, PASSED, Result
from .termination import ends

# Scaling keeps an array sorted, symmetric or triangular. Only the shift moves zeros.
_MOVES: dict[str, Callable[[Any], Any]] = {
    "-{}": lambda x: -x,
    "{} / 8": lambda x: x / 8,
    "4 * {}": lambda x: 4 * x,
    "-4 * {}": lambda x: -4 * x,
    "30 * {}": lambda x: 30 * x,
    "-30 * {}": lambda x: -30 * x,
    "{} + 1": lambda x: x + 1,
}
_ONE_BY_ONE = 3  # arguments, above which they move together
_SHOWN = 8  # elements


def examine(context: Context, analysis: Analysis) -> Result:
    if (first := compositions.examine(context, analysis)).status == NOT_APPLICABLE:
        return first
    tried = 0
    for words, moved in _points(analysis):
        if analysis.may_not_end and not ends(partial(moved.f, *moved.values.values())):
            continue
        if not _works(there := replace(analysis.subject, values=moved.values), analysis):
            continue
        tried += 1
        if (result := compositions.examine(context, analysis, there)).status == FAILED:
            advice = "If that point is outside the function's domain, state the domain."
            code = result.code.replace(" is your function", f" is your function; {words}", 1)
            return replace(
                result, message=f"At {words}:\n{result.message} {advice}", code=code, signature="points"
            )
    return Result(PASSED) if tried else Result(NOT_APPLICABLE, "The plain call works at no other point.")


def _works(there: Subject, analysis: Analysis) -> bool:
    """False if the plain call raises, or is not finite where it is on the example."""
    with suppress(Exception):
        pairs = zip(*(map(numbers, floats(tree)) for tree in (there.run_cheaply(Context()), analysis.result)))
        return all(np.isfinite(new[np.isfinite(old)]).all() for new, old in pairs)
    return False


def _points(analysis: Analysis) -> Iterator[tuple[str, Function]]:
    """A Python scalar is a setting, such as a rate or a threshold, unless there is nothing else to move."""
    function = analysis.function
    inexact = {each.name: [leaf for leaf in each.free if is_float(leaf.value)] for each in function.arguments}
    arrays = {name: [leaf for leaf in leaves if is_array(leaf.value)] for name, leaves in inexact.items()}
    movable = {
        name: leaves for name, leaves in (arrays if any(arrays.values()) else inexact).items() if leaves
    }
    bounds = function.bounds(analysis.options)
    for names in [[name] for name in movable] if len(movable) <= _ONE_BY_ONE else [list(movable)]:
        for form, move in _MOVES.items():
            leaves = [leaf for name in names for leaf in movable[name]]
            new = {leaf.name: _moved(leaf, move, bounds.get(leaf.name, [])) for leaf in leaves}
            if not all(np.array_equal(new[leaf.name], leaf.value) for leaf in leaves):
                yield (
                    _spelt(names, form, new, is_bounded=not bounds.keys().isdisjoint(new)),
                    function.with_values(new),
                )


def _moved(leaf: Part, move: Callable[[Any], Any], bounds: list[Any]) -> Any:
    """An element that would leave the domain stays."""
    old = numbers(leaf.value)
    new = move(old)
    for each in bounds:
        new = np.where(each.holds(new), new, old)
    return np.asarray(new).astype(dtype_of(leaf.value)) if is_array(leaf.value) else new.item()


def _spelt(names: list[str], form: str, new: dict[str, Any], is_bounded: bool) -> str:
    words = ", ".join(f"{name} = {form.format(name)}" for name in names)
    words += " as far as its domain allows" * is_bounded
    [first, *others] = new.values()
    if others or np.size(first) > _SHOWN:
        return words
    elements = ", ".join(f"{each:.4g}" for each in np.ravel(numbers(first)))
    return f"{words}, which is {f'[{elements}]' if np.ndim(first) else elements}"
