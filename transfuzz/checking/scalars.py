"""Decides which of the Python scalars inside the arguments are traced.

`jax.jit` traces them all, and so do we, unless the function needs one as a Python value. It is a fault only
if a tree depends on that, since nothing then tells the user why a later step fails.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import jax

from . import errors
from .compare import Difference, in_types
from .leaves import Part, describe, is_scalar, parts
from .loops import mismatch
from .results import FUNCTION, Result
from .subject import Subject

_NAMED = 4
_WHY = (
    "Python scalars are leaves, and become arrays across jit, cond and scan. So a filter for arrays "
    "keeps different leaves on each side, and trees disagree on where None stands."
)


def among(subject: Subject) -> list[Part]:
    return [leaf for each in subject.arguments for leaf in each.free if is_scalar(leaf.value)]


def holding_nested(subject: Subject) -> Subject:
    """With all held that are inside an argument, and not one by themselves."""
    return subject.holding(leaf.name for leaf in among(subject) if leaf.key)


def settle(subject: Subject, result: Any) -> tuple[Subject, Result | None]:
    """With those held that have to be, and the fault if there is one."""
    if not among(subject) or (trouble := _trouble(subject, result)) is None:
        return subject, None
    # A function with a `lower` has a jit of its own, and that decides what is static.
    is_declared = hasattr(subject.fn, "lower") or re.search("hashable static|nondiff_argnums", str(trouble))
    # Or else a float that is a whole argument is a value, whatever the function does with it.
    names = [leaf.name for leaf in among(subject) if leaf.key or is_declared]
    if _trouble(subject.holding(names), result) is not None:
        return holding_nested(subject), None  # it is none of theirs
    for name in names:
        if _trouble(subject.holding(set(names) - {name}), result) is None:
            names = [other for other in names if other != name]
    held = subject.holding(names)
    if is_declared or not (isinstance(trouble, Difference) or errors.is_about_trees(trouble)):
        return held, None
    if isinstance(trouble, Difference):
        fault = mismatch(trouble, "`{path}` is {expected} eagerly, and {actual} under jit.")
    else:
        fault = errors.failure("It works eagerly, and under jit raises", trouble)
    culprits = [leaf for leaf in among(subject) if leaf.name in names]
    return held, replace(
        fault,
        message=f"{fault.message}\n{explanation(subject, culprits)}",
        code=f"jax.jit(f)({', '.join(each.name for each in subject.arguments)})",
        path=fault.path or culprits[0].name,
        cause=FUNCTION,
        evidence="its trees depend on which leaves are arrays. Filter once, outside, or declare those static",
    )


def explanation(subject: Subject, scalars: list[Part]) -> str:
    """Each scalar, and what stands at its place in another argument of the same build."""
    everything = [part for each in subject.arguments for part in parts(each.example, each.name)]
    sentences = []
    for scalar in scalars[:_NAMED]:
        place = scalar.key
        twins = (x for x in everything if x.key.endswith(place) and not is_scalar(x.value))
        twin = next((f", where `{x.name}` is {describe(x.value)}" for x in twins), "")
        sentences.append(f"`{scalar.name}` is {describe(scalar.value)}{twin}.")
    return " ".join([*sentences, _WHY])


def _trouble(subject: Subject, result: Any) -> Exception | Difference | None:
    found: list[Difference | None] = []
    try:
        jax.make_jaxpr(lambda *traced: found.append(in_types(subject.call(*traced), result, "result")))(
            *subject.values.values()
        )
    except Exception as error:
        return error
    return found[0]
