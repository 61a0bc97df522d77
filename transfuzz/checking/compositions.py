"""Judges a function in one context, and says whose fault a failure is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import jax
from jax.tree_util import tree_leaves, tree_structure

from ..calls import text
from ..calls.context import DERIVATIVES, Context
from ..reference.leaves import describe, is_traceable, leaves
from ..reference.probes import floats
from ..reference.subject import Subject
from . import blame, leaks, raised_errors
from .against_loops import against_loops, raised
from .analysis import Analysis
from .anatomy import dissect
from .derivatives import Claim
from .function import traceable
from .results import FAILED, FUNCTION, JAX, NOT_APPLICABLE, PASSED, Result


def examine(
    context: Context, analysis: Analysis, subject: Subject | None = None, *, really: bool = False
) -> Result:
    """At the example, or at the point of another `subject`.

    Unless it is to run `really`, it does so only if its jaxpr, evaluated without compiling, does not pass.
    """
    if reason := inapplicable(context, analysis):
        return Result(NOT_APPLICABLE, reason)
    judge = partial(_judge, context, analysis, subject or analysis.subject, at_the_example=subject is None)
    if analysis.subject.is_traced and not really and (preview := judge(really=False)).status == PASSED:
        return preview
    unfit = really and (_refused_result(context, analysis) or _stale_result(context, analysis))
    result = unfit or judge(really=True)
    if result.status != FAILED:
        return result
    result = blamed(result, context, analysis, subject or analysis.subject)
    code = analysis.shown(text.composition(context, analysis.subject.facts))
    return replace(result, code=code, signature=f"{result.signature}: {result.evidence}")


def blamed(result: Result, context: Context, analysis: Analysis, subject: Subject) -> Result:
    """With its cause, and with the op or the rule at fault if it is a derivative's."""
    by_itself = partial(_judge, really=False, at_the_example=True)
    found = (
        blame.culprit(context, analysis, subject, by_itself) if context.order and not result.cause else None
    )
    is_wrong, is_nan = bool(found and found.modes), result.actual in ("nan", "inf", "-inf")
    if found and is_wrong and result.path is not None:
        advice = ". If that is meant, declare it a surrogate" * (found.is_own and not is_nan)
        if "vmap" in context.kinds:  # without which it has passed
            opaque = " and ".join(_opaque(context, analysis))
            advice = f" under vmap{f', where it says for itself how to batch {opaque}' * bool(opaque)}"
        result = replace(result, cause=FUNCTION if found.is_own else JAX, evidence=f"{found}{advice}")
        # A formula of JAX's may have no derivative where the function has one, which is no mistake of a rule.
        result = replace(result, cause=None) if is_nan and not found.is_own else result
    elif result.cause is None:
        cause, evidence = _blame(context, analysis, subject, result, found)
        result = replace(result, cause=cause, evidence=evidence)
    if found and found.is_surrogate and result.signature == "derivative":
        result = replace(result, excuse=f"Its rule, {found.name}, is taken for a surrogate.")
    elif is_nan and not (found and found.is_own and is_wrong):
        result = replace(
            result, excuse="Its derivative is not finite here, and no rule of its own is at fault."
        )
    return replace(result, culprit=found.name, called_at=found.line) if found and is_wrong else result


def examine_primal(context: Context, analysis: Analysis) -> Result:
    """What raises is left to the check of the derivative itself."""
    if reason := inapplicable(context, analysis):
        return Result(NOT_APPLICABLE, reason)
    code, plain = text.primal(context.layers[0], analysis.subject.facts)
    runs = (partial(Subject.result_of, code=each) for each in (code, plain))
    if (
        result := against_loops(next(runs), next(runs), analysis.subject, works_plainly=False)
    ).status != FAILED:
        return result
    if result.path is None:
        return Result(NOT_APPLICABLE, "The derivative raises.")
    rules = analysis.anatomy.rules
    cause, evidence = (FUNCTION, _listed(rules)) if rules else (None, "")
    return replace(result, code=analysis.shown(code), cause=cause, evidence=evidence, signature="primal")


def inapplicable(context: Context, analysis: Analysis) -> str | None:
    values = analysis.function.values
    for layer in context.layers:
        is_derivative = layer.kind in DERIVATIVES
        if is_derivative and not floats(analysis.result):
            return "The result has no floats to differentiate."
        for name in layer.chosen:
            if not (floats(values[name]) if is_derivative else tree_leaves(values[name])):
                return f"What `{name}` has to trace is held static."
    return None


def _judge(
    context: Context, analysis: Analysis, subject: Subject, *, really: bool, at_the_example: bool
) -> Result:
    run = partial(Subject.run if really else Subject.run_uncompiled, context=context)
    if not context.is_derivative:
        return against_loops(run, partial(run, as_loops=True), subject)
    try:
        result = run(subject)
    except Exception as error:
        return raised(error)
    return Claim(result, context, subject, analysis.function).verdict(at_the_example=at_the_example)


def _refused_result(context: Context, analysis: Analysis) -> Result | None:
    """The other checks leave out the leaves of a result that are no arrays, but `jit` and `vmap` do not.

    They are right if an argument has such leaves too, since the function then only meets a filtering `jit`.
    """
    function = analysis.function
    foreign = next((x for x in leaves(analysis.result, "result") if not is_traceable(x.value)), None)
    may_filter = function.takes_filtered_trees or analysis.options.recorded
    if foreign is None or context.kinds not in (("jit",), ("vmap",)) or may_filter:
        return None
    try:
        replace(analysis.subject, names={"f": function.call}).run(context)
    except Exception as error:
        fault = raised_errors.failure(f"`{foreign.name}` is {describe(foreign.value)}, so it raises", error)
        evidence = "it returns a leaf that is no array. Make that static in its class, or leave it out"
        return replace(fault, path=foreign.name, cause=FUNCTION, evidence=evidence, signature="foreign leaf")
    return None


def _stale_result(context: Context, analysis: Analysis) -> Result | None:
    if context.kinds != ("vmap",):
        return None
    try:
        mapped = analysis.subject.run(context)
    except Exception:
        return None  # it is for the comparison to report
    return leaks.in_static_fields(mapped, again=partial(analysis.subject.run, context))


def _blame(
    context: Context, analysis: Analysis, subject: Subject, result: Result, found: blame.Culprit | None
) -> tuple[str | None, str]:
    """JAX is blamed only if nothing but JAX takes part."""
    anatomy = analysis.anatomy
    if found and found.is_own and found.modes:
        anatomy = replace(anatomy, rules=(found.name,))
    if analysis.jaxpr is None:
        return None, ""
    if anatomy.rules and re.search("UnexpectedTracerError|No constant handler", result.actual or ""):
        return (
            FUNCTION,
            f"{_listed(anatomy.rules)}. A rule has to take what is traced as arguments or residuals",
        )
    is_derivative = result.signature == "derivative"
    if is_derivative and result.actual in ("nan", "inf", "-inf"):
        spreads = "a NaN in the side of a `where` that is not taken spoils derivatives too"
        return None, f"{found}; {spreads}" if found else spreads
    if "vmap" in context.kinds and (opaque := _opaque(context, analysis)):
        return FUNCTION, f"it says for itself how to batch {' and '.join(opaque)}"
    if is_derivative and (found or anatomy.rules):
        return None, f"no op or rule was found wrong by itself{f', and {found}' if found else ''}"
    if anatomy.opaque or (not anatomy.is_all_jax and context.order):
        return None, _listed(anatomy.rules) if anatomy.rules else ""
    again = _judge(context, analysis, _replayed(analysis, subject), really=True, at_the_example=False)
    if again.signature.split()[:1] == result.signature.split()[:1]:
        return JAX, "its jaxpr fails alike, and no rule of its own takes part"
    if again.status == PASSED:
        return FUNCTION, "its jaxpr passes, so its Python code does something else when it is traced"
    return None, ""


def _listed(rules: Sequence[str]) -> str:
    return f"it has a rule of its own, {', or '.join(rules)}"


def _opaque(context: Context, analysis: Analysis) -> tuple[str, ...]:
    """In the function, or in its derivative rules."""
    with suppress(Exception):
        derivative = Context(tuple(layer for layer in context.layers if layer.kind in DERIVATIVES))
        return dissect(analysis.jaxpr, analysis.subject.trace(derivative).jaxpr).opaque
    return analysis.anatomy.opaque


def _replayed(analysis: Analysis, subject: Subject) -> Subject:
    """With the function's jaxpr in place of its Python code. Its dtypes are fixed."""
    closed: Any = analysis.jaxpr
    structure = tree_structure(traceable(analysis.result))

    def replay(*traced: Any) -> Any:
        return structure.unflatten(jax.core.eval_jaxpr(closed.jaxpr, closed.consts, *tree_leaves(traced)))

    return replace(subject, names={"f": replay}, widens=False, traces={})
