"""Judges a NaN derivative at a special point that we have chosen, such as a zero or an infinity.

It is a fault where the function has a slope, if only from one side. At a kink or an infinity it is a fault
only of a custom rule, since that is what such a rule is written for.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from jax.tree_util import tree_leaves

from ..calls import text
from ..calls.context import Context
from ..reference.derivative import Derivative
from ..reference.leaves import is_float, numbers
from ..reference.subject import Subject
from . import compositions
from .analysis import Analysis
from .derivatives import Claim
from .results import FAILED, INCONCLUSIVE, Result

AT_A_KINK = Result(
    INCONCLUSIVE, "That is no fault at a kink or an infinity, for a function with no rule there."
)


def has_nan(context: Context, subject: Subject) -> bool:
    with suppress(Exception):  # it is for the comparison to report
        return any(np.isnan(x.values).any() for x in subject.leaves(subject.run_cheaply(context)).values())
    return False


def examine(context: Context, analysis: Analysis, subject: Subject) -> Result:
    claim = Claim(subject.run(context), context, subject, analysis.function)
    if (nan := claim.first_nan()) is None:
        return Result(INCONCLUSIVE, "Its result is not finite there.")
    is_finite = all(
        np.isfinite(numbers(x)).all() for x in tree_leaves(list(subject.values.values())) if is_float(x)
    )
    has_slope = is_finite and (
        claim.verdict(at_the_example=False).status == FAILED or Derivative(subject, context).is_at_a_border()
    )
    if not (has_slope or analysis.anatomy.rules):
        return AT_A_KINK
    fault = compositions.blamed(nan, context, analysis, subject)
    if not has_slope and fault.culprit not in analysis.anatomy.rules:
        return AT_A_KINK
    return replace(fault, code=analysis.shown(text.composition(context, subject.facts)))
