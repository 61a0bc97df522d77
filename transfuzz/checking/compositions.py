"""Judges one composition, and says whose fault a failure is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
from jax.tree_util import tree_leaves, tree_structure

from . import source
from .against_loops import against_loops
from .analysis import Analysis
from .composition_runner import execute
from .derivatives import against_differences
from .function import Argument, Function, traceable
from .jaxprs import dissect, trace
from .plan import DERIVATIVES, Layer
from .probes import floats
from .results import FAILED, FUNCTION, INCONCLUSIVE, JAX, NOT_APPLICABLE, PASSED, Result

_NUMERICAL = "value", "derivative"
_HALF = 1e-4  # above this epsilon, finite differences let a factor of 2 pass


def examine(layers: Sequence[Layer], analysis: Analysis) -> Result:
    if reason := inapplicable(layers, analysis):
        return Result(NOT_APPLICABLE, reason)
    result = judge(layers, analysis)
    is_coarse = analysis.eps > _HALF and all(layer.kind in DERIVATIVES for layer in layers)
    if (
        result.status == INCONCLUSIVE
        or result.signature in _NUMERICAL
        or (result.status == PASSED and is_coarse)
    ):
        result = _with_second_opinion(result, layers, analysis)
    if result.status != FAILED:
        return result
    if result.cause is None:
        cause, evidence = _blame(layers, analysis, result)
        result = replace(result, cause=cause, evidence=evidence)
    code = analysis.shown(source.composition(layers, analysis.facts))
    return replace(result, code=code, signature=f"{result.signature}: {result.evidence}")


def examine_primal(layer: Layer, analysis: Analysis) -> Result:
    """What raises is left to the check of the derivative itself."""
    if reason := inapplicable([layer], analysis):
        return Result(NOT_APPLICABLE, reason)
    code, reference = source.primal(layer, analysis.facts)
    if (result := against_loops(code, analysis, reference)).status != FAILED:
        return result
    if result.path is None:
        return Result(NOT_APPLICABLE, "The derivative raises.")
    rules = analysis.anatomy.rules
    cause, evidence = (FUNCTION, _listed(rules)) if rules else (None, "")
    return replace(result, code=analysis.shown(code), cause=cause, evidence=evidence, signature="primal")


def inapplicable(layers: Sequence[Layer], analysis: Analysis) -> str | None:
    values = analysis.function.values
    for layer in layers:
        is_derivative = layer.kind in DERIVATIVES
        if is_derivative and not floats(analysis.result):
            return "The result has no floats to differentiate."
        for name in layer.chosen:
            if not (floats(values[name]) if is_derivative else tree_leaves(values[name])):
                return f"What `{name}` has to trace is held static."
    return None


def judge(layers: Sequence[Layer], analysis: Analysis) -> Result:
    code = source.composition(layers, analysis.facts)
    if all(layer.kind in DERIVATIVES for layer in layers):
        return against_differences(code, layers, analysis)
    return against_loops(code, analysis)


def _with_second_opinion(result: Result, layers: Sequence[Layer], analysis: Analysis) -> Result:
    with analysis.widened() as widened:
        wide = result if widened is None else judge(layers, widened)
    if result.status == FAILED and wide.status == PASSED:
        return Result(INCONCLUSIVE, "It differs in its own precision and not in float64, as rounding would.")
    if result.status != FAILED and (wide.status == PASSED or wide.signature in _NUMERICAL):
        return replace(wide, message=wide.message and f"{wide.message} That is in float64.")
    return result


def _blame(layers: Sequence[Layer], analysis: Analysis, result: Result) -> tuple[str | None, str]:
    """JAX is blamed only if nothing but JAX takes part."""
    anatomy, kinds = analysis.anatomy, {layer.kind for layer in layers}
    if analysis.jaxpr is None:
        return None, ""
    if anatomy.rules and re.search("UnexpectedTracerError|No constant handler", result.actual or ""):
        return (
            FUNCTION,
            f"{_listed(anatomy.rules)}. A rule has to take what is traced as arguments or residuals",
        )
    if result.signature == "derivative":
        if anatomy.rules:
            return FUNCTION, f"{_listed(anatomy.rules)}. If that is meant to differ, declare it a surrogate"
        if result.actual in ("nan", "inf", "-inf"):
            return None, "a NaN in the side of a `where` that is not taken spoils derivatives too"
    elif "vmap" in kinds and (opaque := _opaque(layers, analysis)):
        return FUNCTION, f"it says for itself how to batch {' and '.join(opaque)}"
    if anatomy.opaque or (not anatomy.is_all_jax and not kinds.isdisjoint(DERIVATIVES)):
        return None, _listed(anatomy.rules) if anatomy.rules else ""
    again = judge(layers, _replayed(analysis))
    if again.signature.split()[:1] == result.signature.split()[:1]:
        return JAX, "its jaxpr fails alike, and no rule of its own takes part"
    if again.status == PASSED:
        return FUNCTION, "its jaxpr passes, so its Python code does something else when it is traced"
    return None, ""


def _listed(rules: Sequence[str]) -> str:
    return f"it has a rule of its own, {', or '.join(rules)}"


def _opaque(layers: Sequence[Layer], analysis: Analysis) -> tuple[str, ...]:
    """In the function, or in its derivative rules."""
    code = source.composition([each for each in layers if each.kind in DERIVATIVES], analysis.facts)
    values = analysis.function.values

    def run(*traced: Any) -> Any:
        return execute(code, {"f": analysis.function.f, **dict(zip(values, traced))})["result"]

    try:
        derivative = trace(run, *values.values())
    except Exception:
        return analysis.anatomy.opaque
    return dissect(analysis.jaxpr, derivative).opaque


def _replayed(analysis: Analysis) -> Analysis:
    """With the function's jaxpr in place of its Python code."""
    closed: Any = analysis.jaxpr
    function, structure = analysis.function, tree_structure(traceable(analysis.result))

    def replay(*traced: Any) -> Any:
        return structure.unflatten(jax.core.eval_jaxpr(closed.jaxpr, closed.consts, *tree_leaves(traced)))

    arguments = tuple(Argument(name, value) for name, value in function.values.items())
    return replace(analysis, function=Function(replay, arguments, function.live))
