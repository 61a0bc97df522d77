"""Finds where two pytrees differ in structure or type. None and Python scalars count as they do in JAX."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp

from ..reference.compare import Difference
from ..reference.leaves import (
    Part,
    describe,
    dtype_of,
    is_scalar,
    is_traceable,
    parts,
)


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
        wanted, got = (describe(side[key].value) if key in side else "nothing" for side in (want, have))
        yield Difference("tree", (have.get(key) or want[key]).name, wanted, got)
        return
    for key, part in want.items():
        if part.is_leaf and is_traceable(part.value) and not _fits(have[key].value, part.value):
            kind = "dtype" if jnp.shape(have[key].value) == jnp.shape(part.value) else "shape"
            yield Difference(kind, part.name, describe(part.value), describe(have[key].value))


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
