"""The leaves of any pytree: what they are, and what to call them."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import tree_util

from .compare import Leaf
from .tolerance import eps_of

_SHORT = ("bfloat", "bf"), ("float", "f"), ("uint", "u"), ("int", "i"), ("complex", "c")


class Part(NamedTuple):
    key: str  # JAX's path, which is the same in trees of one structure
    name: str  # the same, with the names of attributes where a class gives only positions
    value: Any
    is_leaf: bool


def parts(tree: Any, name: str = "", key: str = "") -> Iterator[Part]:
    """Every node and leaf, innermost first. The leaves come in JAX's order."""
    children, _ = tree_util.tree_flatten_with_path(tree, is_leaf=lambda child: child is not tree)
    is_leaf = bool(children) and not children[0][0]
    fields = attributes(tree) if children and not is_leaf else {}
    for path, child in [] if is_leaf else children:
        step = label = tree_util.keystr(path)
        if isinstance(path[0], tree_util.FlattenedIndexKey):
            field = next((field for field, value in fields.items() if value is child), "")
            label = f".{field}" if field else f"[{path[0].key}]"
            fields.pop(field, None)
        yield from parts(child, name + label, key + step)
    yield Part(key, name, tree, is_leaf)


def leaves(tree: Any, name: str = "", key: str = "") -> list[Part]:
    return [part for part in parts(tree, name, key) if part.is_leaf]


def attributes(node: Any) -> dict[str, Any]:
    slots = [name for cls in type(node).__mro__ for name in getattr(cls, "__slots__", ())]
    return {name: getattr(node, name) for name in slots if hasattr(node, name)} | dict(
        getattr(node, "__dict__", {})
    )


def is_array(leaf: Any) -> bool:
    if isinstance(leaf, (np.ndarray, np.generic)):
        return leaf.dtype.kind in "biufc" or bool(
            jnp.issubdtype(leaf.dtype, jnp.number) or leaf.dtype == jax.dtypes.float0
        )
    return isinstance(leaf, jax.Array)


def is_scalar(leaf: Any) -> bool:
    return isinstance(leaf, (int, float, complex)) and not isinstance(leaf, (Enum, np.generic))


def is_traceable(leaf: Any) -> bool:
    return is_array(leaf) or is_scalar(leaf)


def dtype_of(leaf: Any) -> Any:
    """As JAX would take it."""
    return (
        leaf.dtype if isinstance(leaf, jax.Array) else jax.dtypes.canonicalize_dtype(np.asarray(leaf).dtype)
    )


def is_key(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and str(leaf.dtype).startswith("key")


def is_float(leaf: Any) -> bool:
    """Or complex."""
    return is_traceable(leaf) and eps_of(getattr(leaf, "dtype", type(leaf).__name__)) > 0


def numbers(leaf: Any) -> Any:
    """As a NumPy array, of 64-bit floats if it is inexact."""
    array = np.asarray(jax.random.key_data(leaf) if is_key(leaf) else leaf)
    if array.dtype == jax.dtypes.float0:
        return np.zeros(array.shape)
    return array.astype(complex if array.dtype.kind == "c" else float) if is_float(leaf) else array


def leaves_of(tree: Any) -> dict[str, Leaf]:
    """Those that hold numbers, by path."""
    found = (part for part in leaves(tree) if is_traceable(part.value))
    return {part.name: Leaf(numbers(part.value), str(dtype_of(part.value))) for part in found}


def describe(leaf: Any) -> str:
    if is_scalar(leaf):
        return f"a Python {type(leaf).__name__}"
    if not is_array(leaf):
        return "None" if leaf is None else f"a {type(leaf).__name__}"
    dtype = str(dtype_of(leaf))
    dtype = next((dtype.replace(long, short) for long, short in _SHORT if dtype.startswith(long)), dtype)
    return f"`{dtype}[{','.join(map(str, leaf.shape))}]`"
