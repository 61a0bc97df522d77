"""Compares a result with what is expected of it, leaf by leaf. It needs no JAX."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from typing import Any, Iterator, Mapping, Sequence

import numpy as np

Array = Any
ANY_NUMBER = 1e38  # as a tolerance, it asks only for a finite one
KINDS = "shape", "dtype", "value", "weak type", "type"  # of difference, the most telling first


@dataclass(frozen=True)
class Leaf:
    values: Array  # floats are widened to 64 bits
    dtype: str
    is_array: bool = True  # of JAX's
    is_weak: bool | None = False  # None if it cannot tell


@dataclass(frozen=True)
class ExpectedLeaf:
    values: Array
    tolerance: Array  # one number, or one for each element; infinite where nothing is expected
    dtype: str
    is_array: bool = False  # it must be one of JAX's
    is_weak: bool | None = None
    may_be_nan: bool = False  # there is a singularity, whose NaN may spread

    def excess(self, values: Array) -> Array:
        """How far each element is beyond its tolerance: not positive if it is right, and NaN for a NaN."""
        with np.errstate(all="ignore"):
            distance = np.abs(values * 1.0 - self.values * 1.0)
            if values.dtype.kind in "iu" and self.values.dtype.kind in "iu":
                distance = np.maximum(distance, 1)  # a float cannot tell large neighbours apart
            excess = np.where(values == self.values, 0, distance - self.tolerance)
        return np.where(np.isinf(self.tolerance) | (~np.isfinite(values) & self.may_be_nan), 0, excess)


@dataclass(frozen=True)
class Expected:
    outline: str | None  # of its tree; None if any result will do
    leaves: dict[str, ExpectedLeaf]  # by path
    calls: ExpectedLeaf | None = None  # what its callbacks record, if it has any
    is_approximate: bool = False  # it holds the solution of an ODE
    is_measured: bool = False  # with a JAX, so it cannot be had again without one
    is_right_in_float64: bool = False  # so a wrong number is a loss of accuracy
    about: str = ""  # tells its wrong numbers from others, such as `in jnp.sinc at 0`
    tree: Any = field(default=None, compare=False)  # the reference's own result, where that is at hand

    @property
    def judges_anything(self) -> bool:
        return any(np.isfinite(leaf.tolerance).any() for leaf in self.leaves.values())


@dataclass(frozen=True)
class Difference:
    kind: str  # one of `KINDS`, or `tree`
    path: str
    expected: str
    actual: str
    index: tuple[int, ...] = ()  # of an element

    @property
    def element(self) -> str:
        return self.path + (f"[{', '.join(map(str, self.index))}]" if self.index else "")


def difference(
    actual: Mapping[str, Leaf], expected: Expected, kinds: Sequence[str] = KINDS, *, worst: bool = False
) -> Difference | None:
    """The most telling one of these kinds, between the leaves of two trees of one structure.

    It is at the first wrong element of a leaf, or at the `worst`, which is the surest to be wrong again.
    """
    pairs = zip(expected.leaves.items(), actual.values())
    found = (each for (path, wanted), leaf in pairs for each in _differences(path, leaf, wanted, worst))
    return min((x for x in found if x.kind in kinds), key=lambda each: KINDS.index(each.kind), default=None)


def _differences(path: str, actual: Leaf, expected: ExpectedLeaf, worst: bool) -> Iterator[Difference]:
    if actual.values.shape != expected.values.shape:
        yield Difference("shape", path, str(expected.values.shape), str(actual.values.shape))
        return
    if actual.dtype != expected.dtype:
        yield Difference("dtype", path, expected.dtype, actual.dtype)
    excess = expected.excess(actual.values)
    if not np.all(excess <= 0):
        at = tuple(map(int, np.unravel_index(np.argmax(excess if worst else ~(excess <= 0)), excess.shape)))
        tolerance = np.broadcast_to(expected.tolerance, excess.shape)[at]
        wanted = show(expected.values[at]) + (f" within {tolerance:.2g}" if tolerance else "")
        yield Difference(
            "value",
            path,
            "a finite number" if tolerance >= ANY_NUMBER else wanted,
            show(actual.values[at]),
            at,
        )
    if {expected.is_weak, actual.is_weak} == {True, False}:
        yield Difference("weak type", path, str(expected.is_weak), str(actual.is_weak))
    if expected.is_array and not actual.is_array:
        yield Difference("type", path, "a jax.Array", "a Python or NumPy value")


def show(number: Any) -> str:
    return f"{number:.7g}" if isinstance(number, (float, complex)) else str(number)


def largest(values: Array) -> float:
    """Of the finite ones."""
    sizes = np.abs(values)
    return float(np.max(sizes, where=np.isfinite(sizes), initial=0))


def to_json(record: Leaf | ExpectedLeaf) -> dict[str, Any]:
    """For the way from a worker to its owner."""

    def encoded(array: Array) -> list[Any]:
        return [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]

    return {name: encoded(np.asarray(x)) if name in _ARRAYS else x for name, x in vars(record).items()}


def from_json(data: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of that record."""

    def decoded(dtype: str, shape: Sequence[int], text: str) -> Array:
        return np.frombuffer(base64.b64decode(text), dtype).reshape(shape)

    return {name: decoded(*x) if name in _ARRAYS else x for name, x in data.items()}


_ARRAYS = "values", "tolerance"
