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
from . import compositions, nans
from .analysis import Analysis
from .function import Function, is_symmetric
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


def _first(number: float) -> Callable[[Any], Any]:
    return lambda x: np.where(np.arange(x.size).reshape(x.shape) == 0, number, x)


# What custom rules exist for: zeros, ties, the borders of a domain, and infinities.
_SPECIAL: dict[str, Callable[[Any], Any]] = {
    "{} with a 0 first": _first(0),
    "0 * {}": np.zeros_like,
    "{} with all elements like its first": lambda x: np.full_like(x, x.ravel()[:1].sum()),
    "{} with a 1 first": _first(1),
    "{} with -inf first": _first(-np.inf),
    "{} with inf first": _first(np.inf),
}
_ONE_BY_ONE = 3  # arguments, above which they move together
_SHOWN = 8  # elements
_ADVICE = "If that point is outside the function's domain, state the domain."


def examine(context: Context, analysis: Analysis, remark: Callable[[str], None]) -> Result:
    """It makes a `remark` on a NaN that is no fault."""
    if (first := compositions.examine(context, analysis)).status == NOT_APPLICABLE:
        return first
    if analysis.options.recorded and not analysis.anatomy.rules:
        return Result(NOT_APPLICABLE, "It has no rule of its own.")
    tried = 0
    for words, moved, is_special in _points(analysis, with_special=bool(context.order)):
        if analysis.may_not_end and not ends(partial(moved.f, *moved.values.values())):
            continue
        if not _works(there := replace(analysis.subject, values=moved.values), analysis):
            continue
        tried += 1
        if is_special and nans.has_nan(context, there):
            result = nans.examine(context, analysis, there)
        else:
            result = compositions.examine(context, analysis, there)
        if is_special and result.status == FAILED and result.path is None and first.status == PASSED:
            # Only the numbers differ from the example's, so a guard of its own has refused them.
            remark(f"At {words}, the result is finite and its derivative is refused. {result.message}")
        elif result.status == FAILED and not (analysis.options.recorded and result.excuse):
            code = result.code.replace(" is your function", f" is your function; {words}", 1)
            message = f"At {words}:\n{result.message} {_ADVICE}"
            return replace(result, message=message, code=code, signature="points")
        if result == nans.AT_A_KINK:
            remark(f"At {words}, the result is finite and its derivative is NaN. {result.message}")
    return Result(PASSED) if tried else Result(NOT_APPLICABLE, "The plain call works at no other point.")


def _works(there: Subject, analysis: Analysis) -> bool:
    """False if the plain call raises, or is not finite where it is on the example."""
    with suppress(Exception):
        pairs = zip(*(map(numbers, floats(tree)) for tree in (there.run_cheaply(Context()), analysis.result)))
        return all(np.isfinite(new[np.isfinite(old)]).all() for new, old in pairs)
    return False


def _points(analysis: Analysis, *, with_special: bool) -> Iterator[tuple[str, Function, bool]]:
    """A Python scalar is a setting, such as a rate or a threshold, unless there is nothing else to move."""
    function = analysis.function
    inexact = {each.name: [leaf for leaf in each.free if is_float(leaf.value)] for each in function.arguments}
    arrays = {name: [leaf for leaf in leaves if is_array(leaf.value)] for name, leaves in inexact.items()}
    movable = {
        name: leaves for name, leaves in (arrays if any(arrays.values()) else inexact).items() if leaves
    }
    bounds = function.bounds(analysis.options)
    for names in [[name] for name in movable] if len(movable) <= _ONE_BY_ONE else [list(movable)]:
        leaves = [leaf for name in names for leaf in movable[name]]
        borders = {x for leaf in leaves for each in bounds.get(leaf.name, []) for x in each.borders} - {0, 1}
        special = _SPECIAL | {f"{{}} with {x:g} first": _first(x) for x in sorted(borders)}
        for form, move in (_MOVES | (special if with_special else {})).items():
            new = {leaf.name: _moved(leaf, move, bounds.get(leaf.name, [])) for leaf in leaves}
            if not all(np.array_equal(new[leaf.name], leaf.value) for leaf in leaves):
                yield (
                    _spelt(names, form, new, is_bounded=not bounds.keys().isdisjoint(new)),
                    function.with_values(new),
                    form in special,
                )


def _moved(leaf: Part, move: Callable[[Any], Any], bounds: list[Any]) -> Any:
    """An element that would leave the domain stays."""
    old = numbers(leaf.value)
    new = move(old)
    if is_symmetric(np.asarray(leaf.value)) and not is_symmetric(new):
        return leaf.value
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
