"""One function under examination: what has to be found out first, and which check each step is."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, Callable

import jax
import jax.numpy as jnp
from jax.tree_util import tree_leaves, tree_map

from . import compositions, errors, leaks, plan, pytrees, scalars, source, state
from .compare import in_types, in_values
from .leaves import is_float, is_scalar
from .loops import differs, mismatch
from .options import Misuse, Options
from .plan import Signature, Step
from .results import FUNCTION, NOT_APPLICABLE, PASSED, Result
from .specimen import Specimen, coarsest
from .subject import Subject, traceable


class Session:
    """Steps may come in any order, and any may be left out."""

    def __init__(self, fn: Callable[..., Any], examples: Sequence[Any], options: Options) -> None:
        self._options = options
        self._subject = Subject.of(fn, examples, options)
        self._scalars_fault: Result | None = None
        live = [each for each in self._subject.arguments if each.free]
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
        """Of a composition, without running it."""
        assert isinstance(self._example, list)
        specimen = Specimen(self._subject, self._options, self._example[0])
        return specimen.shown(source.composition(step.layers, specimen.facts))

    def notes(self) -> list[str]:
        if not isinstance(self._specimen, Specimen):
            return []
        before, after = (
            {x for each in s.arguments for x in each.held} for s in (self._subject, self._specimen.subject)
        )
        held = ", ".join(f"`{name}`" for name in sorted(after - before))
        return [f"Held static, since the function cannot be traced otherwise: {held}."] if held else []

    def _run(self, step: Step) -> Result:
        if step == plan.EXAMPLE:
            return self._example if isinstance(self._example, Result) else Result(PASSED)
        if isinstance(self._example, Result):
            return Result(NOT_APPLICABLE, "It fails on its own example.")
        if step == plan.PYTREES:
            return pytrees.examine(self._subject)
        if isinstance(specimen := self._specimen, Result):
            return (
                specimen
                if step == plan.ARGUMENTS
                else Result(NOT_APPLICABLE, "It fails the check `arguments`.")
            )
        if step == plan.ARGUMENTS:
            return self._scalars_fault or _as_arrays(specimen)
        if step == plan.LEAKS:
            return self._leak
        if step.topic == plan.STATE.topic:
            return state.examine(step.layers[0].kind if step.layers else None, specimen)
        return compositions.examine(step.layers, specimen)

    @cached_property
    def _example(self) -> Result | list[Any]:
        """The result of the plain call, in a list, or else what is wrong with that."""
        examples = [each.example for each in self._subject.arguments]
        spare = {id(x): jnp.copy(x) for x in tree_leaves(examples) if isinstance(x, jax.Array)}
        try:
            first = jax.block_until_ready(self._subject.fn(*examples))
        except Exception as error:
            return self._fails_on_example(error)
        if any(x.is_deleted() for x in tree_leaves(examples) if id(x) in spare):
            self._subject = _sparing(self._subject, spare)
        try:
            second = self._subject.fn(*(each.example for each in self._subject.arguments))
        except Exception as error:
            fault = errors.failure("It works on its example once, and then raises", error)
        else:
            if not (
                difference := in_types(second, first, "result")
                or in_values(second, first, coarsest(first), 0)
            ):
                return [first]
            fault = mismatch(
                difference, "Called twice on its example, it gives {expected} at `{path}`, and then {actual}."
            )
        return replace(fault, cause=FUNCTION, evidence="it is not pure, which JAX requires", is_fatal=True)

    def _fails_on_example(self, error: Exception) -> Result:
        fault = errors.failure("It fails on its own example arguments, with no transformation:", error)
        nested = [x for each in self._subject.arguments for x in each.leaves if is_scalar(x.value) and x.key]
        hint = None
        if nested and errors.is_about_trees(error):
            hint = scalars.explanation(self._subject, nested)
        elif re.search(r"dtype|equal .*types", str(error)):
            hint = state.dtype_at_fault(self._subject)
        return replace(
            fault,
            message=f"{fault.message}\n{hint}" if hint else fault.message,
            code=f"f({', '.join(each.name for each in self._subject.arguments)})",
            cause=FUNCTION,
            evidence="it does not work on these arguments, so nothing else was checked",
            is_fatal=True,
        )

    @cached_property
    def _leak(self) -> Result:
        """This has to be the first trace: a function that caches a tracer may never work again."""
        return leaks.examine(self._subject.holding(x.name for x in scalars.among(self._subject) if x.key))

    @cached_property
    def _specimen(self) -> Specimen | Result:
        assert isinstance(self._example, list)
        [result] = self._example
        try:
            self._subject.values  # noqa: B018
        except Exception as error:
            fault = errors.failure("Its arguments cannot be rebuilt around JAX's arrays:", error)
            return replace(fault, cause=FUNCTION, is_fatal=True)
        if "leaks" not in self._options.skip:
            self._leak  # noqa: B018
        subject, self._scalars_fault = scalars.settle(self._subject, result)
        if not tree_leaves(subject.values) and not self._scalars_fault:
            raise Misuse(
                "the function cannot take tracers for its Python scalars, and has no arrays to trace"
            )
        return Specimen(subject, self._options, result)


def _as_arrays(specimen: Specimen) -> Result:
    """Every composition is held against calls on rebuilt trees of JAX arrays, so those have to be right."""
    subject = specimen.subject

    def call(nudge: int | None = None) -> Any:
        names = specimen.names(nudge)
        return subject.f(*(names[name] for name in subject.live))

    lead = "With its arguments rebuilt around JAX arrays, as at any transformation,"
    try:
        difference = differs(traceable(specimen.result), call(), call, specimen)
    except Exception as error:
        fault = errors.failure(f"{lead} it raises", error)
    else:
        if not difference:
            return Result(PASSED)
        difference = replace(difference, expected=difference.actual, actual=difference.expected)
        fault = mismatch(
            difference, f"{lead} `{{path}}` is {{actual}}, and with the example itself {{expected}}."
        )
    code = f"f(*jax.tree_util.tree_map(jnp.asarray, ({', '.join(subject.live)},)))"
    return replace(fault, code=code, cause=FUNCTION, signature="")


def _sparing(subject: Subject, spare: dict[int, Any]) -> Subject:
    """For a function that donates its arguments. `spare` was copied before the first call."""

    def copying(*args: Any) -> Any:
        return subject.fn(*tree_map(lambda x: jnp.copy(x) if isinstance(x, jax.Array) else x, args))

    arguments = (
        replace(x, example=tree_map(lambda leaf: spare.get(id(leaf), leaf), x.example))
        for x in subject.arguments
    )
    return replace(subject, fn=copying, arguments=tuple(arguments))
