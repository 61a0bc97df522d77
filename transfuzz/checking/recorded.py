"""What is asked of a call that was only recorded. Its author never said that the function composes."""

from __future__ import annotations

import jax

from ..reference.leaves import is_float
from . import plan, raised_errors
from .anatomy import trace
from .function import Function
from .plan import Step
from .results import FAILED, NOT_APPLICABLE, Result


def traceable_form(function: Function) -> Function | Result:
    """It may need its integer arrays as values, or those that it got from NumPy, or all of them."""
    free = [leaf for each in function.arguments for leaf in each.free]
    whole = [leaf.name for leaf in free if not is_float(leaf.value)]
    on_host = [leaf.name for leaf in free if not isinstance(leaf.value, jax.Array)]
    reasons = []
    for held in dict.fromkeys(map(tuple, ([], whole, on_host))):
        if len(held) < len(free):
            narrower = function.holding(held)
            try:
                trace(narrower.f, *narrower.values.values())
            except Exception as error:
                reasons.append(raised_errors.gist(error))
            else:
                return narrower
    return Result(NOT_APPLICABLE, f"It is not meant to be traced: {reasons[0]}", is_fatal=True)


def weighed(step: Step, result: Result) -> Result:
    """Only what no author could mean stays a fault."""
    if result.status != FAILED:
        return result
    if step in (plan.EXAMPLE, plan.ARGUMENTS):
        return Result(NOT_APPLICABLE, f"It cannot be called again: {result.message}", is_fatal=True)
    if result.excuse:
        return Result(NOT_APPLICABLE, result.excuse)
    return result
