"""One function under examination: what has to be found out first, and which check each step is."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Callable, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves

from ..calls import text
from ..calls.context import Context
from ..calls.enumeration import Signature
from ..reference.leaves import is_float, leaves, numbers
from ..refusals import WHILE_LOOP
from . import (
    accuracy,
    adapters,
    compositions,
    example,
    leaks,
    plan,
    points,
    pytrees,
    raised_errors,
    recorded,
    scalars,
    sharing,
    step_state,
)
from .analysis import Analysis
from .declarations import Misuse, Options
from .function import Function
from .plan import Step
from .results import FAILED, FUNCTION, NOT_APPLICABLE, PASSED, Result


class _Prepared(NamedTuple):
    analysis: Analysis
    leaks: Result
    scalars: Result | None


@contextmanager
def checking() -> Iterator[None]:
    """Goes around every call of a user's function."""
    # A GPU would multiply float32 matrices with ten bits, which no tolerance allows for.
    precision = nullcontext() if jax.default_backend() == "cpu" else jax.default_matmul_precision("float32")
    with warnings.catch_warnings(), precision:
        warnings.simplefilter("ignore")  # a caller's filter must not turn one into a fault
        yield


class Session:
    """Steps may come in any order, and any may be left out."""

    def __init__(self, fn: Callable[..., Any], examples: Sequence[Any], options: Options) -> None:
        self._options = options
        fn, examples = adapters.without_refs(fn, examples)
        self._function = Function.of(adapters.leaving_out(fn, options.ignore), examples, options)
        self._given, self._turned = fn, dict[str, Session]()
        self._remarks: list[str] = []
        live = [each for each in self._function.arguments if each.free]
        self.signature = Signature(
            [each.variable for each in live],
            [each.variable for each in live if any(is_float(leaf.value) for leaf in each.free)],
            {each.variable: max(jnp.ndim(leaf.value) for leaf in each.free) for each in live},
            switches=list(self._function.switches),
        )

    def run(self, step: Step) -> Result:
        with checking():
            result = self._explained(self._run(step))
        return replace(recorded.weighed(step, result) if self._options.recorded else result, name=str(step))

    @property
    def case(self) -> tuple[Callable[..., Any], list[Any]]:
        """The function and its examples. The first call may have donated those that were given."""
        return self._function.fn, (
            self._function if isinstance(self._called, Result) else self._called.function
        ).examples

    def code(self, step: Step) -> str:
        """Of a composition, without tracing anything."""
        if isinstance(self._called, Result):
            return ""
        analysis = Analysis(self._called.function, self._options, self._called.result)
        return analysis.shown(text.composition(step.context, analysis.untried.facts))

    def notes(self) -> list[str]:
        if isinstance(self._prepared, Result):
            return []
        held = ", ".join(
            f"`{name}`" for name in sorted(self._prepared.analysis.function.held - self._function.held)
        )
        results = (leaf for leaf in leaves(self._prepared.analysis.result, "result") if is_float(leaf.value))
        spoilt = ", ".join(f"`{leaf.name}`" for leaf in results if not np.isfinite(numbers(leaf.value)).all())
        notes = {
            "Held static, since the function cannot be traced otherwise": held,
            "Not checked where it is NaN or infinite on the example": spoilt,
        }
        return [*(f"{note}: {names}." for note, names in notes.items() if names), *self._remarks[:1]]

    def _turned_over(self, switch: str, context: Context) -> Result:
        """A function may refuse the other value, or need other arguments with it."""
        assert not isinstance(self._called, Result)
        if switch not in self._turned:
            other = self._called.function.with_values({switch: not self._function.switches[switch]})
            self._turned[switch] = Session(self._given, other.examples, replace(self._options, state=()))
        session = self._turned[switch]
        with suppress(Misuse):  # what is left out of its result may be gone
            if session.run(plan.EXAMPLE).status == session.run(plan.ARGUMENTS).status == PASSED:
                result = session.run(Step(context))
                if result.status == PASSED and context.order:
                    result = max(
                        result, session.run(Step(context, plan.PRIMAL)), key=lambda x: x.status == FAILED
                    )
                lead = f"With `{switch}` = {not self._function.switches[switch]}:\n" * (
                    result.status == FAILED
                )
                return replace(result, message=lead + result.message)
        return Result(NOT_APPLICABLE, "The plain call does not work with the other value.")

    def _explained(self, result: Result) -> Result:
        if result.message != WHILE_LOOP.reason or isinstance(self._prepared, Result):
            return result
        if not (places := self._prepared.analysis.anatomy.own_while_loops):
            return result
        gap = f"This one is JAX's own, in {places[0]}, so that is a gap in JAX, and no choice of yours."
        return replace(result, message=f"{WHILE_LOOP.reason} {gap}")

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
            return step_state.examine(next(iter(step.context.kinds), None), analysis)
        if step.topic == plan.PRIMAL:
            return compositions.examine_primal(step.context, analysis)
        if reason := compositions.inapplicable(step.context, analysis):
            return Result(NOT_APPLICABLE, reason)
        if step.topic.endswith(plan.TURNED):
            return self._turned_over(step.topic.removesuffix(plan.TURNED), step.context)
        if step.topic:
            return self._examiners[step.topic](step.context, analysis)
        # Each transformation runs once for real, and again wherever the function meets concrete arguments.
        first, *others = step.context.layers
        really = not others and (bool(first.closed) or first == self.signature.whole(first.kind))
        return compositions.examine(step.context, analysis, really=really)

    @property
    def _examiners(self) -> dict[str, Callable[[Context, Analysis], Result]]:
        return {
            plan.POINTS: partial(points.examine, remark=self._remarks.append),
            plan.ACCURACY: accuracy.examine,
            plan.UNBATCHED: sharing.unbatched,
            plan.SHARDED: partial(sharing.on_a_mesh, by_blocks=False),
            plan.SHARD_MAP: partial(sharing.on_a_mesh, by_blocks=True),
        }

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
            fault = raised_errors.failure("Its arguments cannot be rebuilt around JAX's arrays:", error)
            return replace(fault, cause=FUNCTION, is_fatal=True)
        # This has to be the first trace: a function that caches a tracer may never work again.
        cautious = scalars.holding_nested(function).copied()
        leaked = Result(NOT_APPLICABLE) if "leaks" in self._options.skip else leaks.examine(cautious)
        function = replace(function, is_spoilt_by_calls=leaked.status == FAILED)
        if isinstance(
            able := recorded.traceable_form(function) if self._options.recorded else function, Result
        ):
            return able
        function, filtering = scalars.settle(able, result)
        if not tree_leaves(function.values) and not filtering:
            raise Misuse("the function takes no tracer for its Python scalars, and has no arrays to trace")
        return _Prepared(Analysis(function, self._options, result), leaked, filtering)
