"""Describes the local variables of a running function of JAX's, coarsely enough to count the kinds.

Most tests of a rule run all of its lines, and few give it a batch axis that is not the first, or a sharded
operand. Like libFuzzer's value profile, this tells such tests apart.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

_FEW = 8  # variables, up to which their combination counts too
_FIRST = 4  # elements of a sequence


def of(variables: Mapping[str, Any]) -> Iterator[str]:
    aspects = {name: list(_aspects(value)) for name, value in variables.items()}
    for name, own in aspects.items():
        yield from (f"{name}={aspect}" for aspect in own)
    if len(aspects) <= _FEW:
        yield ",".join(own[0] for own in aspects.values())


def _aspects(value: Any, depth: int = 0) -> Iterator[str]:
    """The coarsest comes first."""
    if value is None or isinstance(value, bool):
        yield str(value)
    elif isinstance(value, int):
        yield str(max(-1, min(value, 2)))
    elif isinstance(value, (tuple, list, frozenset)):
        yield f"{min(len(value), 2)} long"
        for at, each in enumerate([*value][:_FIRST] if depth < 2 else []):
            yield from (f"{min(at, 1)}:{aspect}" for aspect in _aspects(each, depth + 1))
    else:
        yield type(value).__name__
        if type(value).__module__.startswith(("jax", "numpy")):
            yield from _of_object(value, depth)


def _of_object(value: Any, depth: int) -> Iterator[str]:
    array = getattr(value, "aval", value)
    if isinstance(getattr(array, "shape", None), tuple) and hasattr(array, "dtype"):
        yield from (str(array.dtype), f"rank {min(len(array.shape), 3)}")
        yield from ["empty"] * (0 in array.shape) + ["weak"] * getattr(array, "weak_type", False)
    spec = getattr(getattr(array, "sharding", array), "spec", None)
    if isinstance(getattr(spec, "partitions", getattr(spec, "_partitions", None)), tuple):
        dims = getattr(spec, "partitions", None) or getattr(spec, "_partitions", ())
        yield from (f"sharded at {min(at, 1)}" for at, axes in enumerate(dims) if axes)
    for holder in (spec, array, getattr(array, "mat", None)):
        yield from (key for key in ("reduced", "unreduced", "varying") if getattr(holder, key, None))
    if array is value and depth < 1 and dataclasses.is_dataclass(value):
        for each in dataclasses.fields(value):
            yield f"{each.name}:{next(_aspects(getattr(value, each.name), 2))}"
