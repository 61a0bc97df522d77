"""Decides which of the Python scalars inside the arguments are traced.

`jax.jit` traces them all, and so do we, unless the function needs one as a Python value. It is a fault only
if a tree depends on that, since nothing then tells the user why a later step fails.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import jax

from ..reference.compare import Difference
from ..reference.leaves import Part, describe, is_scalar, parts
from . import raised_errors
from .against_loops import mismatch
from .function import Function
from .results import FUNCTION, Result
from .tree_types import in_types

_NAMED = 4
_WHY = (
    "Python scalars are leaves, and become arrays across jit, cond and scan. So a filter for arrays "
    "keeps different leaves on each side, and trees disagree on where None stands."
)


def among(function: Function) -> list[Part]:
    return [leaf for each in function.arguments for leaf in each.free if is_scalar(leaf.value)]


def holding_nested(function: Function) -> Function:
    """With all held that are inside an argument, and not one by themselves."""
    return function.holding(leaf.name for leaf in among(function) if leaf.key)


def settle(function: Function, result: Any) -> tuple[Function, Result | None]:
    """With those held that have to be, and the fault if there is one."""
    if not among(function) or (trouble := _trouble(function, result)) is None:
        return function, None
    # A function with a `lower` has a jit of its own, and that decides what is static.
    is_declared = hasattr(function.fn, "lower") or re.search("hashable static|nondiff_argnums", str(trouble))
    # Or else a float that is a whole argument is a value, whatever the function does with it.
    names = [leaf.name for leaf in among(function) if leaf.key or is_declared]
    if _trouble(function.holding(names), result) is not None:
        return holding_nested(function), None  # it is none of theirs
    for name in names:
        if _trouble(function.holding(set(names) - {name}), result) is None:
            names = [other for other in names if other != name]
    held = function.holding(names)
    if is_declared or not (isinstance(trouble, Difference) or raised_errors.is_about_trees(trouble)):
        return held, None
    if isinstance(trouble, Difference):
        fault = mismatch(trouble, "`{element}` is {expected} eagerly, and {actual} under jit.")
    else:
        fault = raised_errors.failure("It works eagerly, and under jit raises", trouble)
    culprits = [leaf for leaf in among(function) if leaf.name in names]
    return held, replace(
        fault,
        message=f"{fault.message}\n{explanation(function, culprits)}",
        code=f"jax.jit(f)({', '.join(each.name for each in function.arguments)})",
        path=fault.path or culprits[0].name,
        cause=FUNCTION,
        evidence="its trees depend on which leaves are arrays. Filter once, outside, or declare those static",
    )


def explanation(function: Function, scalars: list[Part]) -> str:
    """Each scalar, and what stands at its place in another argument of the same build."""
    everything = [part for each in function.arguments for part in parts(each.example, each.name)]
    sentences = []
    for scalar in scalars[:_NAMED]:
        place = scalar.key
        twins = (x for x in everything if x.key.endswith(place) and not is_scalar(x.value))
        twin = next((f", where `{x.name}` is {describe(x.value)}" for x in twins), "")
        sentences.append(f"`{scalar.name}` is {describe(scalar.value)}{twin}.")
    return " ".join([*sentences, _WHY])


def _trouble(function: Function, result: Any) -> Exception | Difference | None:
    found: list[Difference | None] = []
    try:
        jax.make_jaxpr(lambda *traced: found.append(in_types(function.call(*traced), result, "result")))(
            *function.values.values()
        )
    except Exception as error:
        return error
    return found[0]
