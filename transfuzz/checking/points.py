"""Tries one transformation at other points, since a rule may be wrong on only one branch."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Callable

import jax
import numpy as np
from jax.tree_util import tree_leaves

from . import compositions
from .analysis import Analysis
from .function import Argument, Function
from .leaves import Part, dtype_of, is_array, is_float, numbers
from .plan import Layer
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


def examine(layer: Layer, analysis: Analysis) -> Result:
    quick, first = _jitted(layer, analysis)
    if first.status == NOT_APPLICABLE:
        return first
    tried = 0
    for words, moved in _points(analysis):
        if analysis.may_not_end and not ends(partial(moved.f, *moved.values.values())):
            continue
        if (there := _where_it_works(quick, replace(analysis, function=moved))) is None:
            continue
        tried += 1
        if compositions.judge([layer], quick(there)).status != FAILED:
            continue
        if (result := compositions.examine([layer], there)).status == FAILED:
            advice = "If that point is outside the function's domain, state the domain."
            code = result.code.replace(" is your function", f" is your function; {words}", 1)
            return replace(
                result, message=f"At {words}:\n{result.message} {advice}", code=code, signature="points"
            )
    return Result(PASSED) if tried else Result(NOT_APPLICABLE, "The plain call works at no other point.")


def _jitted(layer: Layer, analysis: Analysis) -> tuple[Callable[[Analysis], Analysis], Result]:
    """Puts the function under one `jit` for all points, if that changes nothing on the example.

    The verdict on the example comes with it.
    """
    f = jax.jit(analysis.function.f)

    def quick(there: Analysis) -> Analysis:
        arguments = tuple(Argument(name, value) for name, value in there.function.values.items())
        return analysis.at(Function(f, arguments, there.function.live, is_jitted=True), there.result)

    may_jit = "jit" not in analysis.options.skip and analysis.jaxpr is not None
    if may_jit and (first := compositions.judge([layer], quick(analysis))).status != FAILED:
        return quick, first
    return lambda there: there, compositions.judge([layer], analysis)


def _where_it_works(quick: Callable[[Analysis], Analysis], there: Analysis) -> Analysis | None:
    """None if the plain call raises, or is not finite where it is on the example."""
    function = quick(there).function
    try:
        result = function.f(*function.values.values())
        pairs = zip(
            *([numbers(x) for x in tree_leaves(tree) if is_float(x)] for tree in (result, there.result))
        )
        return there if all(np.isfinite(new[np.isfinite(old)]).all() for new, old in pairs) else None
    except Exception:
        return None


def _points(analysis: Analysis) -> Iterator[tuple[str, Function]]:
    """A Python scalar is a setting, such as a rate or a threshold, unless there is nothing else to move."""
    function = analysis.function
    floats = {each.name: [leaf for leaf in each.free if is_float(leaf.value)] for each in function.arguments}
    arrays = {name: [leaf for leaf in leaves if is_array(leaf.value)] for name, leaves in floats.items()}
    movable = {
        name: leaves for name, leaves in (arrays if any(arrays.values()) else floats).items() if leaves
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
