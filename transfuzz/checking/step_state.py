"""Checks that a step function gives its state back as it took it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax.tree_util import tree_structure

from ..calls.text import packed
from ..reference.compare import Difference
from ..reference.leaves import describe, dtype_of, is_traceable
from ..reference.subject import Subject
from . import raised_errors
from .against_loops import against_loops, mismatch
from .analysis import Analysis
from .declarations import Misuse
from .function import Argument, Function, resolve
from .results import FAILED, FUNCTION, NOT_APPLICABLE, PASSED, Result
from .tree_types import differences, in_types

_WHOLE = object()  # the place of a state that is all of the result
_NAMED = 3  # leaves, after the first
_EVIDENCE = "it changes the type of its state"
_STEP = "step is your function, from its state to the next, with the other arguments fixed"
_DRIFT = "`{element}` goes in as {expected} and comes out as {actual}"
_CONSEQUENCES = {
    "tree": "so a second step gets another tree, and scan and cond refuse it.",
    "shape": "so a second step will fail, or broadcast it further, and scan and cond refuse it.",
    "dtype": "so scan and cond refuse it, and a second step computes in another dtype.",
}

Places = Mapping[str, Any]  # by the name of a state argument, its key in the result


def locate(analysis: Analysis) -> Places:
    arguments = {each.name: each for each in analysis.function.arguments}
    items = _items(analysis.result)
    places: dict[str, Any] = {}
    for declared in sorted(analysis.options.state, key=lambda each: "=" not in each):
        text, _, key = declared.partition("=")
        name = resolve(text, list(arguments))
        free = {place: item for place, item in items.items() if place not in places.values()}
        if key and (found := [place for place in free if str(place) == key]):
            places[name] = found[0]
        elif key:
            raise Misuse(f"the result has no item {key} for the state `{name}`")
        else:
            places[name] = _guess(arguments[name], free)
    return places


def examine(kind: str | None, analysis: Analysis) -> Result:
    """Two steps, under this transformation or none."""
    function, places = analysis.function, locate(analysis)
    states = [each for each in function.arguments if each.is_state and each.variable in function.live]
    if fault := _drift(function, analysis.result, places):
        return fault
    if kind is None:
        return _on_other_sides(function, places) or _twice(function, analysis.result, places)
    if not states:
        return Result(NOT_APPLICABLE, "The state has nothing to trace.")

    def step(state: Any) -> Any:
        new = dict(zip((each.variable for each in states), [state] if len(states) == 1 else state))
        items = _items(function.call(*{**function.values, **new}.values()))
        after = tuple(each.traced(items[places[each.name]]) for each in states)
        return after[0] if len(after) == 1 else after

    code = _fed_back(kind, packed(each.variable for each in states))
    run = partial(Subject.result_of, code=code, step=step)
    result = against_loops(run, partial(run, as_loops=True), replace(analysis.subject, widens=False))
    return replace(result, code=analysis.shown(code, _STEP)) if result.status == FAILED else result


def _fed_back(kind: str, state: str) -> str:
    """Two steps, where `step` takes the state to the next."""
    if kind == "scan":
        return f"result, _ = jax.lax.scan(lambda carry, _: (step(carry), None), {state}, None, length=2)"
    outer = "lambda carry: jax.lax.cond(True, step, lambda same: same, carry)"
    start = f"stack({state})" if kind == "vmap" else state
    return f"f1 = {outer if kind == 'cond' else f'jax.{kind}(step)'}\nresult = f1(f1({start}))"


def dtype_at_fault(function: Function) -> str | None:
    """For a function that fails on its example: a leaf of the state that only a float32 will do for."""
    for argument in (each for each in function.arguments if each.is_state):
        for leaf in argument.free:
            with suppress(Exception):
                if dtype_of(leaf.value) != (wide := jnp.asarray(leaf.value, float)).dtype:
                    function.fn(*_examples(function, {argument.name: _with(argument, leaf.name, wide)}))
                    return (
                        f"`{leaf.name}` goes in as {describe(leaf.value)}, and with {describe(wide)} there "
                        "the call works. So one side of a branch changes its dtype, and the state cannot "
                        "come back as it went in."
                    )
    return None


def _items(result: Any) -> dict[Any, Any]:
    if isinstance(result, (tuple, list)):
        return {_WHOLE: result, **dict(enumerate(result))}
    return {_WHOLE: result, **(result if isinstance(result, dict) else {})}


def _guess(state: Argument, items: dict[Any, Any]) -> Any:
    """The first item that is built like the state. If only a later one fits it, either may be meant."""
    if not items:
        raise Misuse(f"the result has no item left for the state `{state.name}`")
    misfits = {place: in_types(item, state.example, "") for place, item in items.items()}
    alike = [place for place, found in misfits.items() if not found or found.kind != "tree"]
    if exact := [place for place in alike if not misfits[place]]:
        if exact[0] != alike[0]:
            raise Misuse(
                f"the new `{state.name}` may be item {alike[0]} or {exact[0]} of the result; say which, "
                f"as in {state.name}={exact[0]}"
            )
        return exact[0]
    same_class = [place for place in items if type(items[place]) is type(state.example)]
    return next(iter(alike or same_class[1:] or same_class or [*items][1:] or items))


def _drift(function: Function, result: Any, places: Places, when: str = "") -> Result | None:
    for state in (each for each in function.arguments if each.is_state):
        new = _items(result).get(places[state.name])
        if found := [*differences(new, state.example, state.name)] or _in_static_parts(new, state):
            difference, *others = found
            fault = mismatch(difference, _DRIFT)
            more = [f"Likewise, {mismatch(x, _DRIFT).message}." for x in others[:_NAMED]]
            message = "\n".join([f"{fault.message}{when}, {_CONSEQUENCES[difference.kind]}", *more])
            place = "" if places[state.name] is _WHOLE else f"[{places[state.name]!r}]"
            code = f"{state.name} = {function.spelling}{place}"
            return replace(
                fault, message=message, code=code, cause=FUNCTION, evidence=_EVIDENCE, signature="state"
            )
    return None


def _in_static_parts(new: Any, state: Argument) -> list[Difference]:
    before, after = tree_structure(state.example), tree_structure(new)
    return [] if before == after else [Difference("tree", state.name, str(before), str(after))]


def _on_other_sides(function: Function, places: Places) -> Result | None:
    """A Python `if` shows one side at a time, so each flag among the arguments is turned over."""
    for argument, name, turned in _flags(function):
        with suppress(Exception):  # the other side may need other arguments
            result = function.fn(*_examples(function, {argument.name: _with(argument, name, turned)}))
            if fault := _drift(function, result, places, f" when `{name}` is {bool(turned)}"):
                return fault
    return None


def _flags(function: Function) -> Iterator[tuple[Argument, str, Any]]:
    for argument in function.arguments:
        for leaf in argument.leaves:
            if is_traceable(leaf.value) and str(dtype_of(leaf.value)) == "bool" and not jnp.shape(leaf.value):
                yield argument, leaf.name, leaf.value ^ True


def _twice(function: Function, result: Any, places: Places) -> Result:
    examples = _examples(function, {name: _items(result)[place] for name, place in places.items()})
    try:
        second = function.fn(*examples)
    except Exception as error:
        return raised_errors.failure("The first step works, and the second raises", error)
    return _drift(function, second, places, " after a second step") or Result(PASSED)


def _examples(function: Function, changes: Mapping[str, Any]) -> Sequence[Any]:
    return [changes.get(each.name, each.example) for each in function.arguments]


def _with(argument: Argument, name: str, value: Any) -> Any:
    flat = [value if leaf.name == name else leaf.value for leaf in argument.leaves]
    return tree_structure(argument.example).unflatten(flat)
