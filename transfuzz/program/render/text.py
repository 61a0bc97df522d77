"""Python literals and pytrees as text."""

import random
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from transfuzz.program.syntax import Constant, Packing
from transfuzz.program.types import DType, Origin, Type

_KEYS = "zyxwvutsrqponmlkjihgfedcba"  # not in the order in which JAX flattens them


def pack(packing: Packing, items: Sequence[Any]) -> Any:
    """`items` as one pytree."""
    if not items:
        return None
    match packing:
        case Packing.PLAIN:
            return items[0] if len(items) == 1 else tuple(items)
        case Packing.TUPLE:
            return tuple(items)
        case Packing.DICT:
            return dict(zip(_KEYS, items, strict=False))
        case Packing.NESTED:
            return (items[0], pack(Packing.DICT, items[1:]))


def pack_arguments(packing: Packing, items: Sequence[Any]) -> tuple[Any, ...]:
    """`items` as a function's positional arguments."""
    return tuple(items) if packing is Packing.PLAIN or not items else (pack(packing, items),)


def display(tree: Any) -> str:
    """A pytree whose leaves are expressions, as one expression."""
    if isinstance(tree, tuple):
        return f"({display(tree[0])},)" if len(tree) == 1 else f"({', '.join(map(display, tree))})"
    if isinstance(tree, dict):
        return "{" + ", ".join(f'"{key}": {display(branch)}' for key, branch in tree.items()) + "}"
    return str(tree)


def call(function: str, *args: Any, **options: Any) -> str:
    return (
        f"{function}({', '.join([*map(display, args), *(f'{k}={display(v)}' for k, v in options.items())])})"
    )


def filled(function: str, type: Type) -> str:
    """A call of `jnp.zeros` or `jnp.ones`."""
    return call(f"jnp.{function}", type.shape, *(["complex"] if type.dtype is DType.COMPLEX else []))


def literal(node: Constant) -> str:
    """Short numbers of about unit size, none of them 0 or 1, which could hide a wrong factor."""
    rng = random.Random(node.seed)

    def real() -> float:
        return round((0.2 + 0.75 * rng.random()) * (1 if rng.random() < 0.7 else -1), 2)

    def number() -> complex:
        if node.type.dtype is DType.BOOL:
            return rng.random() < 0.5
        return complex(real(), real()) if node.type.dtype is DType.COMPLEX else real()

    numbers = np.reshape([number() for _ in range(prod(node.type.shape))], node.type.shape).tolist()
    if node.origin is Origin.PYTHON:
        return repr(numbers)
    return f"{'jnp' if node.origin is Origin.JAX else 'np'}.array({numbers!r})"
