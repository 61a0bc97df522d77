"""Holds a composition of derivatives alone against the numerical derivative of what it encloses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves

from .analysis import Analysis
from .compare import Difference, in_values, show, subscript
from .leaves import is_float, leaves, numbers
from .loops import mismatch, raised
from .numerical import Array, Estimate, Miss, estimates, weigh
from .plain import execute
from .plan import Layer
from .probes import direction, floats, refill, weights
from .results import INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result

_GROUPS = 8  # of leaves, each with directions of its own, so that a large gradient hides no small one
_ELEMENTS = 32  # of a leaf, that may be tried one by one
_ROUGH = "It is too rough here for finite differences."
_SENTENCE = "{lead} is {actual}, where finite differences give {expected}."


def against_differences(code: str, layers: Sequence[Layer], analysis: Analysis) -> Result:
    try:
        trial = _Trial(execute(code, analysis.names()), layers, analysis)
    except Exception as error:
        return raised(error)
    if analysis.options.surrogate:
        return Result(NOT_APPLICABLE, "It runs, and its derivative is declared a surrogate.")
    verdict = trial.forward() if layers[0].kind == "jvp" else trial.reverse()
    if isinstance(verdict, bool):
        return Result(PASSED) if verdict else Result(INCONCLUSIVE, _ROUGH)
    if analysis.anatomy.stops_gradients and not analysis.anatomy.rules:
        return Result(NOT_APPLICABLE, "It calls stop_gradient, so its derivative is not the numerical one.")
    return mismatch(verdict, _SENTENCE)


class _Trial:
    """The outermost derivative is on trial. The function under it, a derivative or not, is the witness."""

    def __init__(self, scope: dict[str, Any], layers: Sequence[Layer], analysis: Analysis) -> None:
        self._analysis, self._chosen = analysis, layers[0].chosen
        self._order = "second derivative" if layers[1:] else "derivative"
        self._claimed = [numbers(leaf) for leaf in tree_leaves(scope["result"])]
        values = analysis.function.values
        self._primals = [values[name] for name in self._chosen]
        self._point = [numbers(leaf) for leaf in floats(self._primals)]
        self._symmetric = not analysis.facts.symmetric.isdisjoint(self._chosen)
        self._rtol = max(analysis.precision ** (1 / 3) / 2, analysis.options.rtol)
        inner = scope[f"f{len(layers) - 1}" if layers[1:] else "f"]
        self._outputs = inner(*values.values())

        def witness(flat: list[Any]) -> list[Any]:
            return floats(inner(*{**values, **dict(zip(self._chosen, refill(self._primals, flat)))}.values()))

        self._plain_witness = witness

    def forward(self) -> Difference | bool:
        verdict = weigh(self._claimed, self._ladder(self._direction()), self._rtol)
        if isinstance(verdict, bool):
            return verdict
        name = [leaf.name for leaf in leaves(self._outputs, "result") if is_float(leaf.value)][verdict.leaf]
        return self._difference(name + subscript(verdict.index), f"The {self._order} of `{{}}`", verdict)

    def reverse(self) -> Difference | bool:
        count, is_confirmed = len(self._point), False
        for group in (range(first, count, _GROUPS) for first in range(min(count, _GROUPS))):
            verdicts = [self._along(way) for way in self._ways(group)]
            if not any(verdicts):  # one element at a kink blurs every sum that it is in
                verdicts = [self._along(way) for leaf in group for _, way in self._units(leaf)]
            if miss := next((each for each in verdicts if isinstance(each, Miss)), None):
                return self._narrowed(group, miss)
            is_confirmed |= any(verdicts)
        return is_confirmed

    def _units(self, leaf: int) -> Iterator[tuple[tuple[int, ...], list[Array]]]:
        for index in islice(np.ndindex(self._point[leaf].shape), 0 if self._symmetric else _ELEMENTS):
            way = [np.zeros_like(x) for x in self._point]
            way[leaf][index] = 1
            yield index, way

    def _ways(self, group: Sequence[int]) -> Iterator[list[Array]]:
        """A random one shows what a gradient lacks, and its own signs what it has too much of."""
        random = [v * (i in group) for i, v in enumerate(self._direction())]
        yield random
        if not self._symmetric and sum(np.count_nonzero(v) for v in random) > 1:
            yield [np.where((v * g).real < 0, -v, v) for v, g in zip(random, self._claimed)]

    def _along(self, way: Sequence[Array]) -> Miss | bool:
        if not any(map(np.any, way)):
            return False
        factors = [numbers(each) for each in weights(floats(self._outputs))]

        def projected(rung: list[Estimate]) -> list[Estimate]:
            value = sum(np.sum(w * x.value).real for w, x in zip(factors, rung))
            truncation, rounding = (
                np.asarray(sum(np.sum(np.abs(w) * error) for w, error in zip(factors, errors)))
                for errors in zip(*((x.truncation, x.rounding) for x in rung))
            )
            slack = self._rtol * float(np.linalg.norm(terms))
            return [Estimate(np.asarray(value), truncation, rounding, rung[0].step, slack)]

        terms = np.concatenate([g[v != 0] * v[v != 0] for g, v in zip(self._claimed, way)]).real
        claim, terms = np.asarray(terms.sum()), terms[np.isfinite(terms)]
        return weigh([claim], map(projected, self._ladder(way)), self._rtol)

    def _narrowed(self, group: Sequence[int], miss: Miss) -> Difference:
        """To one element if it can be, and else to one leaf."""
        arguments = {each.variable: each for each in self._analysis.function.arguments}
        names = [x.name for name in self._chosen for x in arguments[name].free if is_float(x.value)]
        lead = f"The {self._order} with respect to `{{}}`"
        for leaf in group:
            if not isinstance(own := self._along(next(self._ways([leaf]))), bool):
                group, miss = [leaf], own
                break
        leaf = group[0]
        for index, way in self._units(leaf):
            if not isinstance(own := self._along(way), bool):
                return self._difference(names[leaf] + subscript(index), lead, own)
        return self._difference(names[leaf], f"{lead}, along one direction,", miss)

    def _direction(self) -> list[Array]:
        return [numbers(each) for each in direction(floats(self._primals), self._symmetric)]

    def _ladder(self, way: Sequence[Array]) -> Iterator[list[Estimate]]:
        dtypes = [leaf.dtype for leaf in floats(self._primals)]

        def f(point: list[Array]) -> list[Array]:
            flat = [jnp.asarray(np.asarray(x, dtype)) for x, dtype in zip(point, dtypes)]
            return [numbers(out) for out in self._witness(flat)]

        return estimates(f, self._point, way, self._analysis.eps)

    @cached_property
    def _witness(self) -> Callable[[list[Any]], list[Any]]:
        """Under `jit`, if that changes nothing: a plain call compiles each loop in it anew."""
        witness = self._plain_witness
        jitted: Callable[[list[Any]], list[Any]] = jax.jit(witness)
        try:
            outputs = jitted([jnp.asarray(np.asarray(leaf)) for leaf in floats(self._primals)])
            return witness if in_values(outputs, floats(self._outputs), self._analysis.eps, 0) else jitted
        except Exception:
            return witness

    @staticmethod
    def _difference(path: str, lead: str, miss: Miss) -> Difference:
        expected = f"{show(miss.measured)} within {miss.tolerance:.1g}"
        return Difference("derivative", path, expected, show(miss.claimed), lead.format(path))
