"""The op table on NumPy, with no derivatives. All that is not elementwise comes down to `linear`."""

from collections.abc import Sequence
from functools import partial, reduce
from math import prod
from typing import Any

import numpy as np

from transfuzz.ops.meanings.groups import MEANINGS
from transfuzz.ops.meanings.op import Composite, Elementwise, Function
from transfuzz.program.types import Shape, require

_MOST_ELEMENTS = 2**21


class Plain:
    def __getattr__(self, name: str) -> Function:
        op = MEANINGS[name]
        if isinstance(op, Composite):
            return partial(op.meaning, self)
        assert isinstance(op, Elementwise)
        return partial(self.elementwise, op)

    # The model overrides these.

    def concrete(self, x: Any) -> np.ndarray[Any, Any]:
        return np.asarray(x)

    def elementwise(self, op: Elementwise, *operands: Any) -> Any:
        require(prod(np.broadcast_shapes(*map(np.shape, operands))) <= _MOST_ELEMENTS, "too many elements")
        return op.value(*map(np.asarray, operands))

    def linear(self, value: Function, transpose: Function, x: Any) -> Any:
        return value(np.asarray(x))

    def accumulated(self, x: Any, terms: int) -> Any:
        """`x`, each of whose elements is a sum of so many terms."""
        return x

    def contract(self, x: Any, y: Any, subscripts: str, terms: int) -> Any:
        """An `einsum` in one step, or None if it has to be spelt out in other ops."""
        return np.einsum(subscripts, x, y, optimize=terms > _MOST_ELEMENTS // 32)

    def near_jump(self, distances: Any) -> None:
        """The result would be another if these were zero."""

    def near_kink(self, x: Any, distances: Any) -> None:
        """The derivative with respect to `x` would."""

    def at_most(self, limit: int, rounds: int) -> None:
        """The meaning holds only for so many."""

    # The meanings build on these.

    def labels(self, x: Any) -> Any:
        """Numbers the elements from 1."""
        array = self.concrete(x)
        return np.arange(1, array.size + 1).reshape(array.shape)

    def pick(self, x: Any, labels: Any) -> Any:
        """The elements with these labels, and zero for the label 0."""
        shape = self.concrete(x).shape
        return self.linear(
            lambda v: np.concatenate([np.zeros(1, v.dtype), v.ravel()])[labels],
            lambda ct: self.spread(ct, labels, shape),
            x,
        )

    def spread(self, x: Any, labels: Any, shape: Shape) -> Any:
        """The transpose of `pick`."""

        def value(v: Any) -> Any:
            sums = np.zeros(prod(shape) + 1, v.dtype)
            np.add.at(sums, labels, v)
            return sums[1:].reshape(shape)

        terms = np.size(labels) // max(prod(shape), 1)
        return self.accumulated(self.linear(value, lambda ct: self.pick(ct, labels), x), terms)

    def rearrange(self, move: Function, *operands: Any) -> Any:
        """`move` copies the elements of NumPy arrays, or puts zeros. It is run on their labels."""
        sizes = [self.concrete(x).size for x in operands]
        starts = np.cumsum([0, *sizes[:-1]])
        labels = np.asarray(
            move(*(self.labels(x) + start for x, start in zip(operands, starts, strict=True)))
        )
        require(labels.size <= _MOST_ELEMENTS, "too many elements")
        if len(operands) == 1:
            return self.pick(operands[0], labels)
        owns = (
            np.where((start < labels) & (labels <= start + size), labels - start, 0)
            for start, size in zip(starts, sizes, strict=True)
        )
        return reduce(self.add, map(self.pick, operands, owns))

    def total(self, x: Any, axis: int | Shape | None) -> Any:
        shape = self.concrete(x).shape
        axes = tuple(range(len(shape))) if axis is None else (axis,) if isinstance(axis, int) else axis
        terms = prod(shape[i] for i in axes)
        sums = self.linear(
            lambda v: np.sum(v, axes, v.dtype),
            lambda ct: self.rearrange(lambda v: np.broadcast_to(np.expand_dims(v, axes), shape), ct),
            x,
        )
        return self.accumulated(sums, terms)

    def index(self, x: Any, key: Any) -> Any:
        return self.rearrange(lambda v: v[key], x)

    def stack(self, rows: Sequence[Any], axis: int) -> Any:
        return self.rearrange(lambda *arrays: np.stack(arrays, axis), *rows)
