"""One function under examination: what has to be found out first, and which check each step is."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, Callable, NamedTuple

import jax
from jax.tree_util import tree_leaves

from . import compositions, errors, example, leaks, plan, pytrees, scalars, source, state
from .analysis import Analysis
from .function import Function
from .leaves import is_float
from .options import Misuse, Options
from .plan import Signature, Step
from .results import FUNCTION, NOT_APPLICABLE, PASSED, Result


class _Prepared(NamedTuple):
    analysis: Analysis
    leaks: Result
    scalars: Result | None


class Session:
    """Steps may come in any order, and any may be left out."""

    def __init__(self, fn: Callable[..., Any], examples: Sequence[Any], options: Options) -> None:
        self._options = options
        self._function = Function.of(fn, examples, options)
        live = [each for each in self._function.arguments if each.free]
        self.signature = Signature(
            [each.variable for each in live],
            [each.variable for each in live if any(is_float(leaf.value) for leaf in each.free)],
        )

    def run(self, step: Step) -> Result:
        # A GPU would multiply float32 matrices with ten bits, which no tolerance allows for.
        exact = nullcontext() if jax.default_backend() == "cpu" else jax.default_matmul_precision("float32")
        with warnings.catch_warnings(), exact:
            warnings.simplefilter("ignore")  # a caller's filter must not turn one into a fault
            return replace(self._run(step), name=str(step))

    def code(self, step: Step) -> str:
        """Of a composition, without tracing anything."""
        if isinstance(self._called, Result):
            return ""
        analysis = Analysis(self._called.function, self._options, self._called.result)
        return analysis.shown(source.composition(step.layers, analysis.facts))

    def notes(self) -> list[str]:
        if isinstance(self._prepared, Result):
            return []
        held = ", ".join(
            f"`{name}`" for name in sorted(self._prepared.analysis.function.held - self._function.held)
        )
        return [f"Held static, since the function cannot be traced otherwise: {held}."] if held else []

    def _run(self, step: Step) -> Result:
        if step == plan.EXAMPLE:
            return self._called if isinstance(self._called, Result) else Result(PASSED)
        if isinstance(self._called, Result):
            return Result(NOT_APPLICABLE, "It fails on its own example.")
        if step == plan.PYTREES:
            return pytrees.examine(self._called.function)
        if isinstance(self._prepared, Result):
            return self._prepared if step == plan.ARGUMENTS else Result(NOT_APPLICABLE, "Its arguments fail.")
        analysis = self._prepared.analysis
        if step == plan.LEAKS:
            return self._prepared.leaks
        if step == plan.ARGUMENTS:
            return self._prepared.scalars or example.on_arrays(analysis)
        if step.topic == plan.STATE.topic:
            return state.examine(step.layers[0].kind if step.layers else None, analysis)
        if step.topic == plan.PRIMAL:
            return compositions.examine_primal(step.layers[0], analysis)
        return compositions.examine(step.layers, analysis)

    @cached_property
    def _called(self) -> example.Called | Result:
        return example.call(self._function)

    @cached_property
    def _prepared(self) -> _Prepared | Result:
        if isinstance(self._called, Result):
            return self._called
        function, result = self._called
        try:
            tree_leaves(function.values)
        except Exception as error:
            fault = errors.failure("Its arguments cannot be rebuilt around JAX's arrays:", error)
            return replace(fault, cause=FUNCTION, is_fatal=True)
        # This has to be the first trace: a function that caches a tracer may never work again.
        cautious = scalars.holding_nested(function)
        leaked = Result(NOT_APPLICABLE) if "leaks" in self._options.skip else leaks.examine(cautious)
        function, filtering = scalars.settle(function, result)
        if not tree_leaves(function.values) and not filtering:
            raise Misuse("the function takes no tracer for its Python scalars, and has no arrays to trace")
        return _Prepared(Analysis(function, self._options, result), leaked, filtering)
