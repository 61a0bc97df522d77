"""Calls and pytrees as text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from transfuzz.program.names import Packing
from transfuzz.program.types import DType, Type
from transfuzz.trees import by_path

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
        case Packing.LIST:
            return [None, *items]
        case Packing.PARTIAL:
            return pack(Packing.PLAIN, pack_arguments(packing, items))


def pack_arguments(packing: Packing, items: Sequence[Any]) -> tuple[Any, ...]:
    """`items` as a function's positional arguments."""
    if packing is Packing.PARTIAL:
        return tuple(partial(abs, item) for item in items)
    return tuple(items) if packing is Packing.PLAIN or not items else (pack(packing, items),)


def display(tree: Any) -> str:
    """A pytree whose leaves are expressions, as one expression."""
    if isinstance(tree, tuple):
        return f"({display(tree[0])},)" if len(tree) == 1 else f"({', '.join(map(display, tree))})"
    if isinstance(tree, dict):
        return "{" + ", ".join(f'"{key}": {display(branch)}' for key, branch in tree.items()) + "}"
    if isinstance(tree, list):
        return f"[{', '.join(map(display, tree))}]"
    return call("Partial", "abs", *tree.args) if isinstance(tree, partial) else str(tree)


def paths(tree: Any, root: str) -> list[str]:
    """The expression for each of the numbers 0, 1, ... in `tree`, if that is called `root`."""
    found = by_path(tree, root)
    return sorted(found, key=found.__getitem__)


def quoted(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(f'"{name}"' for name in names)


def given(**options: Any) -> dict[str, Any]:
    """Without those that are false or empty, as their defaults are."""
    return {name: value for name, value in options.items() if value}


def call(function: str, *args: Any, **options: Any) -> str:
    return (
        f"{function}({', '.join([*map(display, args), *(f'{k}={display(v)}' for k, v in options.items())])})"
    )


def filled(function: str, type: Type) -> str:
    """A call of `jnp.zeros` or `jnp.ones`."""
    return call(f"jnp.{function}", type.shape, *([] if type.dtype is DType.FLOAT else [type.dtype.spelling]))
