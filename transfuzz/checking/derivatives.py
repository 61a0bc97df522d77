"""Compares a composition of derivatives with finite differences, and names the element that is wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..calls.context import Context
from ..reference.compare import Array, Difference, difference
from ..reference.expected import along, expected
from ..reference.leaves import is_float, leaves, numbers
from ..reference.probes import direction, floats
from ..reference.subject import Subject
from .against_loops import ROUNDING, is_gross, mismatch
from .function import Function
from .results import INCONCLUSIVE, NOT_APPLICABLE, PASSED, Result

Direction = Sequence[Array]  # an array for each leaf that is differentiated

_GROUPS = 8  # of leaves, each with directions of its own, so that a large gradient hides no small one
_ELEMENTS = 16  # of a gradient, up to which each gets finite differences of its own
_ROUGH = Result(INCONCLUSIVE, "It is too rough here for finite differences.")
_SENTENCE = " is {actual}, where finite differences give {expected}."
_NAN = " is NaN, though the result is finite."


class Claim:
    """What JAX gives for the outermost derivative of a context."""

    def __init__(self, result: Any, context: Context, subject: Subject, function: Function) -> None:
        self.context, self.subject, self.got = context, subject, subject.leaves(result)
        chosen, order = context.layers[0].chosen, "second derivative" if context.order > 1 else "derivative"
        self.is_reverse = context.kinds[0] == "grad"
        self.is_symmetric = not {*subject.facts.symmetric}.isdisjoint(chosen)
        if self.is_reverse:
            arguments = {each.variable: each for each in function.arguments}
            self.names = [x.name for name in chosen for x in arguments[name].free if is_float(x.value)]
        else:
            outputs = leaves(subject.run_cheaply(context.inner), "result")
            self.names = [leaf.name for leaf in outputs if is_float(leaf.value)]
        self._lead = f"The {order} {'with respect to' if self.is_reverse else 'of'} `{{element}}`"

    def verdict(self, *, at_the_example: bool) -> Result:
        """A NaN at the user's own example is a fault even at a kink, since it spoils whatever is trained."""
        if at_the_example and self.context.order == 1 and (spoilt := self.first_nan()):
            return spoilt
        if self.subject.surrogate:
            return Result(NOT_APPLICABLE, "It runs, and its derivative is declared a surrogate.")
        with np.errstate(all="ignore"):
            if self.is_reverse and (
                self.is_symmetric or sum(x.values.size for x in self.got.values()) > _ELEMENTS
            ):
                return self._along_directions()
            reference = expected(self.subject, self.context, self.got)
        if (found := difference(self.got, reference)) is None:
            return Result(PASSED) if reference.judges_anything else _ROUGH
        if found.kind == "value" and reference.is_right_in_float64 and not is_gross(self.got, reference):
            return ROUNDING
        return self.fault(replace(found, path=self.names[list(reference.leaves).index(found.path)]))

    def fault(self, found: Difference, sentence: str = _SENTENCE) -> Result:
        return replace(mismatch(found, self._lead + sentence), signature="derivative")

    def unit(self, leaf: int, index: tuple[int, ...]) -> Direction:
        vectors = [np.zeros(each.values.shape) for each in self.got.values()]
        vectors[leaf][index] = 1
        return vectors

    def first_nan(self) -> Result | None:
        if not all(
            np.isfinite(x.values).all()
            for x in self.subject.leaves(self.subject.run_cheaply(Context())).values()
        ):
            return None
        for name, leaf in zip(self.names, self.got.values()):
            for index in np.argwhere(np.isnan(leaf.values))[:1]:
                return self.fault(Difference("value", name, "a number", "nan", tuple(map(int, index))), _NAN)
        return None

    def _along_directions(self) -> Result:
        """A gradient is too large to take finite differences of each element."""
        is_judged, is_rounded = False, False
        for directions in self._directions():
            got, reference = along(self.subject, self.context, self.got, directions)
            if (found := difference(got, reference)) is None:
                is_judged |= reference.judges_anything
            elif reference.is_right_in_float64 and not is_gross(got, reference):
                is_rounded = True
            else:
                return self._narrowed(directions[int(found.path)], found)
            if np.isinf([x.tolerance for x in reference.leaves.values()]).all() and not self.is_symmetric:
                # One element at a kink blurs every sum that it is in.
                units = [self.unit(*place) for place in _support(directions[0])[:_ELEMENTS]]
                got, reference = along(self.subject, self.context, self.got, units)
                if (found := difference(got, reference)) and (
                    not reference.is_right_in_float64 or is_gross(got, reference)
                ):
                    return self._narrowed(units[int(found.path)], found)
                is_judged |= reference.judges_anything
        return ROUNDING if is_rounded else Result(PASSED) if is_judged else _ROUGH

    def _directions(self) -> Iterator[list[Direction]]:
        """Two for each group: a random one shows what a gradient lacks, and its signs show any excess."""
        primals = floats([self.subject.values[name] for name in self.context.layers[0].chosen])
        random, count = list(map(numbers, direction(primals, self.is_symmetric))), len(primals)
        for first in range(min(count, _GROUPS)):
            own = [v * (i % _GROUPS == first) for i, v in enumerate(random)]
            signed = [np.where((v * g.values).real < 0, -v, v) for v, g in zip(own, self.got.values())]
            if any(map(np.any, own)):
                yield [own] if self.is_symmetric else [own, signed]

    def _narrowed(self, vectors: Direction, found: Difference) -> Result:
        """Halves the elements for as long as one half is wrong by itself."""
        while len(places := _support(vectors)) > 1 and not self.is_symmetric:
            halves = [
                _only(vectors, part) for part in (places[: len(places) // 2], places[len(places) // 2 :])
            ]
            if (half := difference(*along(self.subject, self.context, self.got, halves))) is None:
                break
            vectors, found = halves[int(half.path)], half
        leaf, index = places[0]
        if len(places) == 1 and (
            own := difference(*along(self.subject, self.context, self.got, [self.unit(leaf, index)]))
        ):
            return self.fault(replace(own, path=self.names[leaf], index=index))
        return self.fault(replace(found, path=self.names[leaf]), f", along one direction,{_SENTENCE}")


def _support(vectors: Direction) -> list[tuple[int, tuple[int, ...]]]:
    return [
        (leaf, tuple(map(int, index))) for leaf, each in enumerate(vectors) for index in np.argwhere(each)
    ]


def _only(vectors: Direction, places: Sequence[tuple[int, tuple[int, ...]]]) -> Direction:
    kept = [np.zeros_like(each) for each in vectors]
    for leaf, index in places:
        kept[leaf][index] = vectors[leaf][index]
    return kept
