"""Finds the first leaf at which two pytrees differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves

from .leaves import Part, describe, dtype_of, is_float, is_scalar, is_traceable, leaves, numbers, parts

_ROUNDINGS = 100  # as in the fuzzer's oracle, where `expected.py` argues for it
_LOOSEST = 0.25  # of a leaf's size; float16 would otherwise let anything pass


@dataclass(frozen=True)
class Difference:
    kind: str  # tree, shape, dtype, value or derivative
    path: str
    expected: str
    actual: str
    lead: str = ""  # the words for what is at that path, if it is not simply the result


def in_types(actual: Any, expected: Any, name: str) -> Difference | None:
    return next(differences(actual, expected, name), None)


def differences(actual: Any, expected: Any, name: str) -> Iterator[Difference]:
    """The first in structure, of which None is a part, or else all those in a shape or dtype."""
    have, want = ({part.key: part for part in parts(tree, name)} for tree in (actual, expected))
    for key in sorted(have.keys() & want.keys(), key=lambda key: (len(key), key)):
        if _kind(have[key]) != _kind(want[key]):
            yield Difference("tree", want[key].name, describe(want[key].value), describe(have[key].value))
            return
    for key in sorted(have.keys() ^ want.keys(), key=lambda key: (len(key), key)):
        texts = (describe(side[key].value) if key in side else "nothing" for side in (want, have))
        yield Difference("tree", (have.get(key) or want[key]).name, *texts)
        return
    for key, part in want.items():
        if part.is_leaf and is_traceable(part.value) and not _fits(have[key].value, part.value):
            kind = "dtype" if jnp.shape(have[key].value) == jnp.shape(part.value) else "shape"
            yield Difference(kind, part.name, describe(part.value), describe(have[key].value))


def in_values(
    actual: Any, expected: Any, eps: float, rtol: float, nudged: Sequence[Any] = ()
) -> Difference | None:
    """Of trees of one type. `nudged` is what else may be expected of arguments that differ by a rounding."""
    wanted = [leaf for leaf in leaves(expected, "result") if is_traceable(leaf.value)]
    got, *others = ([numbers(x) for x in tree_leaves(tree) if is_traceable(x)] for tree in (actual, *nudged))
    # Next to an infinity, whether a zero is multiplied or left out decides between a number and NaN.
    is_singular = not all(np.isfinite(numbers(leaf.value)).all() for leaf in wanted)
    for leaf, have, *samples in zip(wanted, got, *others):
        want, tolerance = numbers(leaf.value), 0.0
        with np.errstate(all="ignore"):
            if is_float(leaf.value):
                scale = max(1.0, largest(want))
                spread = max((largest(sample - want) for sample in samples), default=0.0)
                share = max(rtol, min(_ROUNDINGS * eps, _LOOSEST))
                tolerance = share * (scale + spread / eps)
                wrong = np.isfinite(want) & ~(np.abs(have - want) <= tolerance)
                wrong &= np.isfinite(have) | (not is_singular)
            else:
                wrong = (have != want) & all(np.array_equal(sample, want) for sample in samples)
        if wrong.any():
            index = tuple(np.argwhere(wrong)[0])
            within = f" within {tolerance:.1g}" if tolerance else ""
            return Difference(
                "value", leaf.name + subscript(index), show(want[index]) + within, show(have[index])
            )
    return None


def largest(values: Any) -> float:
    """Of the finite ones."""
    sizes = np.abs(values)
    return float(np.max(sizes, where=np.isfinite(sizes), initial=0))


def subscript(index: Sequence[int]) -> str:
    return f"[{', '.join(map(str, index))}]" if index else ""


def show(number: Any) -> str:
    return f"{number:.7g}" if isinstance(number, (float, complex)) else str(number)


def _kind(part: Part) -> Any:
    return "array" if part.is_leaf and is_traceable(part.value) else type(part.value)


def _fits(one: Any, other: Any) -> bool:
    """A Python scalar fits any dtype of its kind."""
    if jnp.shape(one) != jnp.shape(other):
        return False
    if is_scalar(one) or is_scalar(other):
        kinds = jnp.bool_, jnp.integer, jnp.floating, jnp.complexfloating
        return any(all(jnp.issubdtype(dtype_of(each), kind) for each in (one, other)) for kind in kinds)
    return bool(dtype_of(one) == dtype_of(other))
