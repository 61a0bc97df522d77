"""Finds the innermost op or rule whose derivative is wrong, at the values that it meets in one call."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Callable

import jax
import numpy as np
from jax.tree_util import tree_leaves

from ..calls.context import Context, Layer
from ..reference.jaxprs import inside
from ..reference.leaves import is_float, numbers
from ..reference.probes import floats
from ..reference.subject import Subject, coarsest
from ..reference.tolerance import Tolerance
from ..reference.uncompiled import step_of
from .analysis import Analysis
from .anatomy import JAX_HOME, is_foreign, is_rule, own_rule, places_of, users_line
from .declarations import Options
from .function import Function
from .results import FAILED, INCONCLUSIVE, Result

Judge = Callable[[Context, Analysis, Subject], Result]

_SECONDS = 20
_ROUNDS = 8  # of a scan
_MODES = {"jvp": "forward", "grad": "reverse"}
# These are tried last, since they only add, multiply and move.
_LINEAR = "add add_any sub mul neg broadcast_in_dim reshape squeeze transpose slice reduce_sum dot_general"


@dataclass(frozen=True)
class Culprit:
    name: str  # the place of a rule, or the name of an op
    is_own: bool  # or else it is JAX's
    line: str  # that calls it
    modes: tuple[str, ...] = ()  # in which it is wrong; none if it only has no derivative at these values
    is_surrogate: bool = False  # it has no use for a true derivative

    def __str__(self) -> str:
        what = f"a rule of its own, {self.name}" if self.is_own else f"`{self.name}`"
        called = f", called at {self.line}" * bool(self.line)
        if not self.modes:
            return f"{what}{called}, is at a kink, or has no finite slope at these values"
        modes = f"in {' and '.join(self.modes)} mode"
        return f"{'it has' if self.is_own else 'the innermost op that fails by itself is'} {what}{called}" + (
            f", which is wrong at these values {modes}" if self.is_own else f", {modes}"
        )


@dataclass(frozen=True)
class _Met:
    """An equation, with what it was given."""

    equation: Any
    operands: Sequence[Any]
    perturbed: Sequence[bool]
    line: str


def culprit(context: Context, analysis: Analysis, subject: Subject, judge: Judge) -> Culprit | None:
    """`judge` gives the verdict on any function, and here on one equation at a time."""
    chosen = {name for layer in context.layers if layer.kind in _MODES for name in layer.chosen}
    search = _Search(context, judge, analysis.options.rtol, time.monotonic() + _SECONDS)
    found: list[Culprit] = []
    for each in [subject.widened, subject][: 1 + (subject.widened is not subject)]:
        with suppress(Exception), each.precision():  # no verdict depends on this
            leaves = [(x, name in chosen) for name, value in each.values.items() for x in tree_leaves(value)]
            found += filter(None, [search.within(each.trace(Context()).jaxpr, *zip(*leaves))])
        if found and found[-1].modes:
            return found[-1]
    return found[0] if found else None


@dataclass(frozen=True)
class _Search:
    context: Context
    judge: Judge
    rtol: float
    deadline: float

    def within(self, closed: Any, operands: Sequence[Any], perturbed: Sequence[bool]) -> Culprit | None:
        """What is wrong comes before what is at a kink."""
        at_a_kink = None
        for met in sorted(_met(closed, operands, perturbed), key=_is_unlikely):
            found = self._at(met) if time.monotonic() < self.deadline else None
            if found and found.modes:
                return found
            at_a_kink = at_a_kink or found
        return at_a_kink

    def _at(self, met: _Met) -> Culprit | None:
        equation, verdicts = met.equation, self._verdicts(met)
        wrong = tuple(mode for mode, status in verdicts.items() if status == FAILED)
        if not wrong and INCONCLUSIVE not in verdicts.values():
            return None
        if own := own_rule(equation):
            return Culprit(own, True, met.line, wrong, _is_surrogate(met))
        name = equation.params.get("name") or [*places_of(equation), equation.primitive.name][0].split()[0]
        bodies = [] if is_rule(equation) else list(_bodies(met))
        inner = [found for body in bodies if (found := self.within(*body))]
        best = next((each for each in inner if each.modes), None)
        if bodies and not any(JAX_HOME in place for place in places_of(equation)):
            return best or next(iter(inner), None)
        # Users know a function of JAX's by its name, and not by its parts.
        return best if best and best.is_own else Culprit(name, is_foreign(equation), met.line, wrong)

    def _verdicts(self, met: _Met) -> dict[str, str]:
        """By mode. It has the context of the whole call, around those of its operands that are perturbed."""
        places = [i for i, is_perturbed in enumerate(met.perturbed) if is_perturbed]
        whole = _as_function(met.equation)

        def of_perturbed(x: Sequence[Any]) -> Any:
            given = dict(zip(places, x))
            return floats(whole(*(given.get(i, each) for i, each in enumerate(met.operands))))

        x = [np.asarray(met.operands[i]) for i in places]
        result = floats(step_of(met.equation, is_reference=True)(*met.operands))
        analysis = Analysis(Function.of(of_perturbed, [x], Options()), Options(), result)
        tolerance = Tolerance.of_users_function(coarsest([x, result]), self.rtol)
        subject = replace(analysis.untried, is_traced=True, widens=False, tolerance=tolerance)
        layers = [Layer(each.kind, ("x",) if each.chosen else ()) for each in self.context.layers]
        outermost = next(i for i, each in enumerate(layers) if each.kind in _MODES)
        verdicts = {}
        for kind, mode in _MODES.items():
            layers[outermost] = Layer(kind, ("x",))
            verdicts[mode] = self.judge(Context(tuple(layers)), analysis, subject).status
        return verdicts


def _met(closed: Any, operands: Sequence[Any], perturbed: Sequence[bool]) -> Iterator[_Met]:
    """Runs a jaxpr, and gives each equation that a derivative goes through."""
    jaxpr = getattr(closed, "jaxpr", closed)
    values = dict(
        zip(map(id, [*jaxpr.constvars, *jaxpr.invars]), [*getattr(closed, "consts", ()), *operands])
    )
    reached = {id(var) for var, is_perturbed in zip(jaxpr.invars, perturbed) if is_perturbed}
    for equation in jaxpr.eqns:
        given = [
            np.asarray(x.val, x.aval.dtype) if hasattr(x, "val") else values[id(x)] for x in equation.invars
        ]
        results = step_of(equation, is_reference=True)(*given)
        values.update(zip(map(id, equation.outvars), results))
        flags = [id(var) in reached and is_float(value) for var, value in zip(equation.invars, given)]
        if any(flags) and equation.primitive.name != "stop_gradient" and floats(results):
            reached.update(map(id, equation.outvars))
            yield _Met(equation, given, flags, users_line(equation))


def _is_unlikely(met: _Met) -> tuple[bool, bool]:
    has_parts = any(inside(met.equation))
    return met.equation.primitive.name in _LINEAR.split(), not (has_parts or is_foreign(met.equation))


def _bodies(met: _Met) -> Iterator[tuple[Any, Sequence[Any], Sequence[bool]]]:
    """Each run of a jaxpr inside it."""
    params, operands, perturbed = met.equation.params, list(met.operands), list(met.perturbed)
    name = met.equation.primitive.name
    if name == "cond":
        yield params["branches"][int(operands[0])], operands[1:], perturbed[1:]
    elif name == "while":
        skipped = params["cond_nconsts"]
        yield params["body_jaxpr"], operands[skipped:], list(map(is_float, operands[skipped:]))
    elif name == "scan":
        yield from _rounds(params["jaxpr"], params["length"], params["reverse"], operands)
    elif hasattr(inner := params.get("jaxpr") or params.get("call_jaxpr"), "eqns"):
        yield inner, operands, perturbed


def _rounds(body: Any, length: int, reverse: bool, operands: list[Any]) -> Iterator[Any]:
    """An operand that is scanned has one axis more than the body's. The carries come just before those."""
    jaxpr = getattr(body, "jaxpr", body)
    whole = sum(np.ndim(x) == var.aval.ndim for x, var in zip(operands, jaxpr.invars))
    for i in sorted(range(length), reverse=reverse)[:_ROUNDS]:
        given = [*operands[:whole], *(x[i] for x in operands[whole:])]
        yield body, given, list(map(is_float, given))
        results = jax.core.eval_jaxpr(jaxpr, getattr(body, "consts", ()), *given)
        carries = next(
            n
            for n in reversed(range(min(whole, len(results)) + 1))
            if _alike(given[whole - n : whole], results)
        )
        operands[whole - carries : whole] = results[:carries]


def _alike(these: Sequence[Any], those: Sequence[Any]) -> bool:
    return all((np.shape(a), a.dtype) == (np.shape(b), b.dtype) for a, b in zip(these, those))


def _as_function(equation: Any) -> Callable[..., Any]:
    def bind(*operands: Any) -> Any:
        params = equation.primitive.get_bind_params(equation.params)
        functions, params = ((), params) if isinstance(params, dict) else params
        return equation.primitive.bind(*functions, *operands, **params)

    return bind


def _is_surrogate(met: _Met) -> bool:
    """Whether it draws random numbers, hands its operands back, or is a staircase."""
    if any("random" in each.primitive.name for each in inside(met.equation)):
        return True
    step, operands = step_of(met.equation, is_reference=True), list(zip(met.operands, met.perturbed))
    points = [
        [np.asarray(x * factor + shift, x.dtype) if moves else x for x, moves in operands]
        for factor, shift in ((0.83, 0.0137), (0.8301, 0.01371), (-41.3, 0.77))
    ]
    here, nearby, far = (list(map(numbers, floats(step(*each)))) for each in points)
    pairs = (here, points[0]), (far, points[2])
    is_identity = all(any(np.array_equal(out, x) for x in floats(at)) for outs, at in pairs for out in outs)
    return is_identity or all(map(np.array_equal, here, nearby))
