"""Holds a composition against the same code with plain calls in Python loops."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

from . import raised_errors
from .analysis import Analysis
from .composition_runner import execute
from .results import FAILED, INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result
from .tree_difference import Difference, in_types, in_values

_NUDGES = 3


def against_loops(code: str, analysis: Analysis, reference: str = "", **more: Any) -> Result:
    """The plain calls are those of `reference`, if that is not the same code."""

    def run(nudge: int | None = None, *, plainly: bool = True) -> Any:
        return execute(
            reference if plainly and reference else code, {**analysis.names(nudge), **more}, plainly=plainly
        )["result"]

    try:
        expected = run()
    except Exception as error:
        if reason := raised_errors.refusal(error):
            return Result(NOT_APPLICABLE, reason)
        return Result(INCONCLUSIVE, f"The plain calls raise {raised_errors.gist(error)}")
    try:
        actual = run(plainly=False)
    except Exception as error:
        return raised(error, works_plainly=not reference)
    if difference := differs(actual, expected, run, analysis):
        return mismatch(difference, "`{path}` is {actual}, where plain calls give {expected}.")
    return Result(PASSED)


def differs(actual: Any, expected: Any, rerun: Callable[[int], Any], analysis: Analysis) -> Difference | None:
    """Measuring how much rounding matters takes more runs, so that waits until something looks wrong."""
    tolerances = analysis.precision, analysis.options.rtol
    if difference := in_types(actual, expected, "result"):
        return difference
    if not in_values(actual, expected, *tolerances):
        return None
    nudged = []
    for seed in range(_NUDGES):
        with suppress(Exception):  # the function may refuse arguments that are a little off
            nudged.append(rerun(seed))
    return in_values(actual, expected, *tolerances, [x for x in nudged if not in_types(x, expected, "")])


def raised(error: Exception, *, works_plainly: bool = False) -> Result:
    reason = raised_errors.refusal(error, works_plainly=works_plainly)
    return Result(NOT_APPLICABLE, reason) if reason else raised_errors.failure("It raises", error)


def mismatch(difference: Difference, sentence: str) -> Result:
    return Result(
        FAILED,
        sentence.format(**vars(difference)),
        path=difference.path,
        expected=difference.expected.replace("`", ""),
        actual=difference.actual.replace("`", ""),
        signature=difference.kind,
    )
