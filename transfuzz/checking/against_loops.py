"""Holds what a transformation gives against what plain calls give."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

import numpy as np

from ..reference.compare import Difference, Expected, Leaf, difference, largest
from ..reference.expected import like
from ..reference.subject import Subject
from . import raised_errors
from .results import FAILED, INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result
from .tree_types import in_types

Run = Callable[[Subject], Any]

ROUNDING = Result(INCONCLUSIVE, "It differs in its own precision and not in float64, as rounding would.")
_GROSS = 0.1  # of the largest element, or of 1


def against_loops(run: Run, reference: Run, subject: Subject, *, works_plainly: bool = True) -> Result:
    """Unless it `works_plainly`, `run` needs rules that the reference does not."""
    try:
        wanted = reference(subject)
    except Exception as error:
        if reason := raised_errors.refusal(error):
            return Result(NOT_APPLICABLE, reason)
        return Result(INCONCLUSIVE, f"The plain calls raise {raised_errors.gist(error)}")
    try:
        actual = run(subject)
    except Exception as error:
        return raised(error, works_plainly=works_plainly)
    found, is_gross = differs(actual, wanted, reference, subject)
    if found is None:
        return Result(PASSED)
    with suppress(Exception):  # it may not take float64
        wide = subject.widened
        if (
            not is_gross
            and wide is not subject
            and not differs(run(wide), reference(wide), reference, wide)[0]
        ):
            return ROUNDING
    return mismatch(found, "`{element}` is {actual}, where plain calls give {expected}.")


def differs(actual: Any, wanted: Any, reference: Run, subject: Subject) -> tuple[Difference | None, bool]:
    """`wanted` is what `reference` has given. It says too whether the difference is beyond any rounding."""
    with subject.precision():
        if found := in_types(actual, wanted, "result"):
            return found, True
    got = subject.leaves(actual)
    expected = like(lambda each: wanted if each is subject else reference(each), subject, got)
    if (found := difference(got, expected, ("value",))) is None:
        return None, False
    named = Difference(found.kind, f"result{found.path}", found.expected, found.actual, found.index)
    return named, is_gross(got, expected)


def is_gross(got: dict[str, Leaf], expected: Expected) -> bool:
    """Then it is a fault even if float64 is right: the function may do something else in its own dtype."""
    return any(
        largest(np.maximum(wanted.excess(leaf.values), 0)) > _GROSS * max(largest(wanted.values), 1)
        for leaf, wanted in zip(got.values(), expected.leaves.values())
        if leaf.values.dtype.kind in "fc"
    )


def raised(error: Exception, *, works_plainly: bool = False) -> Result:
    reason = raised_errors.refusal(error, works_plainly=works_plainly)
    return Result(NOT_APPLICABLE, reason) if reason else raised_errors.failure("It raises", error)


def mismatch(found: Difference, sentence: str) -> Result:
    return Result(
        FAILED,
        sentence.format(element=found.element, expected=found.expected, actual=found.actual),
        path=found.element,
        expected=found.expected.replace("`", ""),
        actual=found.actual.replace("`", ""),
        signature=found.kind,
    )
