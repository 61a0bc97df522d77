"""Checks the pytree classes among the arguments."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax.tree_util import tree_flatten, tree_map

from ..reference.leaves import Part, attributes, is_array, is_key, is_scalar, numbers, parts
from . import raised_errors
from .function import Function
from .results import FAILED, FUNCTION, PASSED, Result

_PLACEHOLDERS = {
    "object()": object(),
    "None": None,
    "0": 0,
    'jax.ShapeDtypeStruct((), "float32")': jax.ShapeDtypeStruct((), "float32"),
}
_MISSING = object()


def examine(function: Function) -> Result:
    """All the faults of all classes, of which the first gives the path."""
    faults: dict[tuple[type, Any], Result] = {}
    for node in (part for each in function.arguments for part in parts(each.example, each.name)):
        if not node.is_leaf and type(node.value).__module__ not in ("builtins", "collections"):
            for check in (_keeps_fields, _takes_placeholders):
                if (type(node.value), check) not in faults and (fault := check(node)):
                    faults[type(node.value), check] = fault
    if not faults:
        return Result(PASSED)
    return replace(
        next(iter(faults.values())),
        message="\n".join(fault.message for fault in faults.values()),
        code="\n".join(fault.code for fault in faults.values()),
        cause=FUNCTION,
        evidence="a class among its arguments is not a sound pytree",
    )


def _takes_placeholders(node: Part) -> Result | None:
    """In place of its children, so that it is not blamed for what a class below it does."""
    children, treedef = tree_flatten(node.value, is_leaf=lambda child: child is not node.value)
    for text, placeholder in _PLACEHOLDERS.items():
        try:
            treedef.unflatten([placeholder if _is_leaf(child) else child for child in children])
        except Exception as error:
            lead = (
                f"`{type(node.value).__name__}`, at `{node.name}`, cannot be rebuilt around `{text}`. "
                "JAX does that in eval_shape, vmap and elsewhere, so unflattening must not inspect or "
                "convert leaves. It raises"
            )
            code = f"jax.tree_util.tree_map(lambda _: {text}, {node.name})"
            return replace(raised_errors.failure(lead, error), path=node.name, code=code, signature="")
    return None


def _is_leaf(child: Any) -> bool:
    return bool(jax.tree_util.all_leaves([child]))


def _keeps_fields(node: Part) -> Result | None:
    fields, parameters = attributes(node.value), _parameters(type(node.value))
    for name, value in fields.items():
        if not _is_plain(value) or (name.startswith("_") and name[1:] not in parameters):
            continue
        # A field at its default comes back right even if it is dropped, so it is tried at other values.
        trials = [_round_trip(node.value, name, value)]
        if _is_same(*trials[0]) and _is_same(parameters.get(name.lstrip("_"), _MISSING), value):
            trials = [_round_trip(node.value, name, other) for other in _others(value)]
        if trials and not any(_is_same(*trial) for trial in trials):
            path, (given, back) = f"{node.name}.{name}", map(_shown, trials[0])
            message = (
                f"`{path}` does not survive flattening: set to {given}, it comes back as {back}. So "
                f"`{type(node.value).__name__}` loses it at every jit, scan and tree_map."
            )
            code = f"jax.tree_util.tree_map(lambda leaf: leaf, {node.name}).{name}"
            return Result(FAILED, message, code=code, path=path, expected=given, actual=back)
    return None


def _parameters(cls: type) -> dict[str, Any]:
    """With their defaults."""
    try:
        found = {name: each.default for name, each in inspect.signature(cls).parameters.items()}
    except (TypeError, ValueError):
        return {}
    for name, field in getattr(cls, "__dataclass_fields__", {}).items():
        if name in found and callable(field.default_factory):
            found[name] = field.default_factory()
    return found


def _round_trip(node: Any, name: str, value: Any) -> tuple[Any, Any]:
    """The field as it goes in, and as it comes out. A class that refuses the value has not lost it."""
    with suppress(Exception):
        if value is not getattr(node, name):
            node = copy.copy(node)
            object.__setattr__(node, name, value)
        return value, getattr(tree_map(lambda leaf: leaf, node), name, _MISSING)
    return value, value


def _others(value: Any) -> Iterator[Any]:
    """On both sides, in case the constructor clamps it."""
    if isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_:
        yield value ^ True
    elif isinstance(value, str):
        yield f"other {value}"
    elif is_scalar(value) or (is_array(value) and not is_key(value)):
        yield from (value + 1, value - 1)
    elif value is None:
        yield 1


def _is_plain(value: Any) -> bool:
    """Whether it can be compared by value."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str) or is_scalar(value) or is_array(value)


def _is_same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_is_same, one, other))
    if all(is_array(each) or is_scalar(each) for each in (one, other)):
        a, b = numbers(one), numbers(other)
        return a.shape == b.shape and bool(np.allclose(a, b, rtol=1e-6, atol=0, equal_nan=True))
    return isinstance(one, str) and one == other


def _shown(value: Any) -> str:
    if value is _MISSING:
        return "nothing"
    return np.array2string(numbers(value), threshold=8) if is_array(value) else repr(value)
