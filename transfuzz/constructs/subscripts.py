"""The language in which refs are indexed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from transfuzz.program.names import Use
from transfuzz.program.nodes import Node, option
from transfuzz.program.types import DType, IllTyped, Shape, Type, require

DYNAMIC_SLICE = "jax.ds"


@dataclass(frozen=True)
class Span(Node):
    start: int | None = option(None)
    stop: int | None = option(None)
    step: int | None = option(None)


@dataclass(frozen=True)
class Rows(Node):
    indices: Any  # an integer, or nested tuples of them


@dataclass(frozen=True)
class Computed(Node):
    """Integers of any size, which wrap around. With a `size`, the start of a slice of so many."""

    index: Use
    size: int = option(0)

    def modulus(self, length: int) -> int:
        return length - max(self.size - 1, 0)


Subscript = Span | Rows | Computed


def is_basic(subscript: Subscript) -> bool:
    return isinstance(subscript, Span) or (isinstance(subscript, Rows) and isinstance(subscript.indices, int))


def picked(labels: Any, subscripts: Sequence[Subscript], type_of: Callable[[Use], Type]) -> Any:
    """What they take of an array. A computed index takes the first row, as often as it has elements."""

    def key(subscript: Subscript, length: int) -> Any:
        match subscript:
            case Span():
                require((subscript.step or 1) > 0, "a ref is not sliced backwards")
                return slice(subscript.start, subscript.stop, subscript.step)
            case Rows():
                return np.array(subscript.indices)
        type = type_of(subscript.index)
        require(type.dtype is DType.INT and subscript.modulus(length) > 0, "there is no such row")
        require(not (subscript.size and type.shape), "a slice has one start")
        return slice(subscript.size) if subscript.size else np.zeros(type.shape, int)

    require(len(subscripts) <= labels.ndim, "too many subscripts")
    try:
        return labels[tuple(map(key, subscripts, labels.shape))]
    except IndexError as error:
        raise IllTyped(f"no such element: {error}") from error


def subscript_text(subscripts: Sequence[Subscript], shape: Shape, show: Callable[[Use], str]) -> list[str]:
    def text(subscript: Subscript, length: int) -> str:
        match subscript:
            case Span(start, stop, step):
                ends = ["" if end is None else str(end) for end in (start, stop)]
                return ":".join([*ends, str(step)] if step else ends)
            case Rows(int(row)):
                return str(row)
            case Rows():
                return f"jnp.array({np.array(subscript.indices).tolist()})"
        index = f"{show(subscript.index)} % {subscript.modulus(length)}"
        return f"{DYNAMIC_SLICE}({index}, {subscript.size})" if subscript.size else index

    return list(map(text, subscripts, shape))
