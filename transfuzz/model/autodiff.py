"""Nestable derivatives: dual numbers for forward mode and a tape for reverse mode.

Each derivative opens a level above all earlier ones, and an operation is handled by the highest level
among its operands. Tangents and cotangents are computed by the same operations, which is all that
higher orders need.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from transfuzz.trees import tree_leaves, tree_like, tree_map

Function = Callable[..., Any]
Pull = Callable[[list[Any]], Sequence[Any]]  # the outputs' cotangents to the inputs'


@dataclass(eq=False)
class Level:
    xp: Any
    forward: bool
    height: int = field(default_factory=itertools.count().__next__)
    tape: list[tuple[Sequence[Any], list[Any], Pull]] = field(default_factory=list)

    def owns(self, x: Any) -> bool:
        return isinstance(x, Tracer) and x.level is self

    def primal(self, x: Any) -> Any:
        return x.primal if self.owns(x) else x

    def tangent(self, x: Any) -> Any:
        return x.tangent if self.owns(x) else zeros_like(x)

    def lift(self, primal: Any, tangent: Any = None) -> Any:
        return Tracer(self, primal, tangent) if is_inexact(primal) else primal

    def record(self, inputs: Sequence[Any], outputs: Iterable[Any], pull: Pull) -> list[Any]:
        traced = [self.lift(output) for output in outputs]
        self.tape.append((inputs, traced, pull))
        return traced


@dataclass(eq=False)
class Tracer:
    level: Level
    primal: Any
    tangent: Any = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(concrete(self).shape)

    @property
    def dtype(self) -> Any:
        return concrete(self).dtype

    def __getitem__(self, key: Any) -> Any:
        return self.level.xp.index(self, key)


def concrete(x: Any) -> np.ndarray[Any, Any]:
    while isinstance(x, Tracer):
        x = x.primal
    return np.asarray(x)


def is_inexact(x: Any) -> bool:
    return concrete(x).dtype.kind in "fc"


def zeros_like(x: Any) -> Any:
    return np.zeros_like(concrete(x))


def top_level(values: Iterable[Any]) -> Level | None:
    return max(
        (x.level for x in values if isinstance(x, Tracer)), key=lambda level: level.height, default=None
    )


def jvp(xp: Any, f: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    level = Level(xp, forward=True)
    with xp.differentiating():
        out = f(*tree_map(level.lift, primals, tangents))
    return tree_map(level.primal, out), tree_map(level.tangent, out)


def vjp(xp: Any, f: Function, *primals: Any) -> tuple[Any, Function]:
    level = Level(xp, forward=False)
    traced = tree_map(level.lift, primals)
    with xp.differentiating():
        out = f(*traced)

    def pull_back(cotangent: Any) -> Any:
        sums: dict[Tracer, Any] = {}

        def accumulate(values: Sequence[Any], cotangents: Sequence[Any]) -> None:
            for x, ct in zip(values, cotangents, strict=True):
                if level.owns(x):
                    sums[x] = xp.add(sums[x], ct) if x in sums else ct

        def is_reached(x: Any) -> bool:
            return level.owns(x) and x in sums

        def total(x: Any) -> Any:
            return sums[x] if is_reached(x) else zeros_like(x)

        accumulate(tree_leaves(out), tree_leaves(cotangent))
        for inputs, outputs, pull in reversed(level.tape):
            if any(map(is_reached, outputs)):
                accumulate(inputs, pull([total(output) for output in outputs]))
        return tree_like(traced, [total(x) for x in tree_leaves(traced)])

    return tree_map(level.primal, out), pull_back
