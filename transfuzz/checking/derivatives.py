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

from .against_loops import mismatch, raised
from .analysis import Analysis
from .composition_runner import execute
from .leaves import is_float, leaves, numbers
from .numerical import Array, Estimate, Miss, estimates, weigh
from .plan import Layer
from .probes import direction, floats, refill, weights
from .results import INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result
from .tree_difference import Difference, in_values, show, subscript

_GROUPS = 8  # of leaves, each with directions of its own, so that a large gradient hides no small one
_ELEMENTS = 32  # of a leaf, that may be tried one by one
_ROUGH = "It is too rough here for finite differences."
_SENTENCE = "{lead} is {actual}, where finite differences give {expected}."


def against_differences(code: str, layers: Sequence[Layer], analysis: Analysis) -> Result:
    try:
        trial = Trial(execute(code, analysis.names()), layers, analysis)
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


class Trial:
    """Compares the outermost derivative with finite differences of the function inside it."""

    def __init__(self, scope: dict[str, Any], layers: Sequence[Layer], analysis: Analysis) -> None:
        self._analysis, self._chosen = analysis, layers[0].chosen
        self._order = "second derivative" if layers[1:] else "derivative"
        self._claimed = [numbers(leaf) for leaf in tree_leaves(scope["result"])]
        values = analysis.function.values
        self._primals = [values[name] for name in self._chosen]
        self._point = [numbers(leaf) for leaf in floats(self._primals)]
        self.is_symmetric = not analysis.facts.symmetric.isdisjoint(self._chosen)
        self._rtol = max(analysis.precision ** (1 / 3) / 2, analysis.options.rtol)
        inner = scope[f"f{len(layers) - 1}" if layers[1:] else "f"]
        self._outputs = inner(*values.values())

        def inner_of_floats(flat: list[Any]) -> list[Any]:
            return floats(inner(*{**values, **dict(zip(self._chosen, refill(self._primals, flat)))}.values()))

        self._plain_inner = inner_of_floats

    @property
    def output_names(self) -> list[str]:
        return [leaf.name for leaf in leaves(self._outputs, "result") if is_float(leaf.value)]

    @property
    def input_names(self) -> list[str]:
        arguments = {each.variable: each for each in self._analysis.function.arguments}
        return [x.name for name in self._chosen for x in arguments[name].free if is_float(x.value)]

    def forward(self) -> Difference | bool:
        verdict = weigh(self._claimed, self.ladder(self.direction()), self._rtol)
        if isinstance(verdict, bool):
            return verdict
        name = self.output_names[verdict.leaf]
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
        for index in islice(np.ndindex(self._point[leaf].shape), 0 if self.is_symmetric else _ELEMENTS):
            yield index, self.unit(leaf, index)

    def unit(self, leaf: int, index: tuple[int, ...]) -> list[Array]:
        way = [np.zeros_like(x) for x in self._point]
        way[leaf][index] = 1
        return way

    def _ways(self, group: Sequence[int]) -> Iterator[list[Array]]:
        """A random one shows what a gradient lacks, and its own signs what it has too much of."""
        random = [v * (i in group) for i, v in enumerate(self.direction())]
        yield random
        if not self.is_symmetric and sum(np.count_nonzero(v) for v in random) > 1:
            yield [np.where((v * g).real < 0, -v, v) for v, g in zip(random, self._claimed)]

    def _along(self, way: Sequence[Array]) -> Miss | bool:
        if not any(map(np.any, way)):
            return False
        terms = np.concatenate([g[v != 0] * v[v != 0] for g, v in zip(self._claimed, way)]).real
        slack = self._rtol * float(np.linalg.norm(terms[np.isfinite(terms)]))
        return weigh([np.asarray(terms.sum())], self.projected(way, slack), self._rtol)

    def projected(self, way: Sequence[Array], slack: float = 0) -> Iterator[list[Estimate]]:
        """Finite differences of the weighted sum that `grad` is taken of."""
        factors = [numbers(each) for each in weights(floats(self._outputs))]
        for rung in self.ladder(way):
            value = sum(np.sum(w * x.value).real for w, x in zip(factors, rung))
            truncation, rounding = (
                np.asarray(sum(np.sum(np.abs(w) * error) for w, error in zip(factors, errors)))
                for errors in zip(*((x.truncation, x.rounding) for x in rung))
            )
            yield [Estimate(np.asarray(value), truncation, rounding, rung[0].step, slack)]

    def _narrowed(self, group: Sequence[int], miss: Miss) -> Difference:
        """To one element if it can be, and else to one leaf."""
        names = self.input_names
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

    def direction(self) -> list[Array]:
        return [numbers(each) for each in direction(floats(self._primals), self.is_symmetric)]

    def ladder(self, way: Sequence[Array]) -> Iterator[list[Estimate]]:
        dtypes = [leaf.dtype for leaf in floats(self._primals)]

        def f(point: list[Array]) -> list[Array]:
            flat = [jnp.asarray(np.asarray(x, dtype)) for x, dtype in zip(point, dtypes)]
            return [numbers(out) for out in self._inner(flat)]

        return estimates(f, self._point, way, self._analysis.eps)

    @cached_property
    def _inner(self) -> Callable[[list[Any]], list[Any]]:
        """Under `jit`, if that changes nothing: a plain call compiles each loop in it anew."""
        inner_of_floats = self._plain_inner
        if self._analysis.function.is_jitted:
            return inner_of_floats
        jitted: Callable[[list[Any]], list[Any]] = jax.jit(inner_of_floats)
        try:
            outputs = jitted([jnp.asarray(np.asarray(leaf)) for leaf in floats(self._primals)])
            return (
                inner_of_floats
                if in_values(outputs, floats(self._outputs), self._analysis.eps, 0)
                else jitted
            )
        except Exception:
            return inner_of_floats

    @staticmethod
    def _difference(path: str, lead: str, miss: Miss) -> Difference:
        expected = f"{show(miss.measured)} within {miss.tolerance:.1g}"
        return Difference("derivative", path, expected, show(miss.claimed), lead.format(path))
