"""One call of a function of JAX's, as a row of the table of ops gives it."""

import ast
from functools import lru_cache

import numpy as np
from msgspec import Struct


class Operand(Struct, frozen=True):
    name: str
    dtype: str
    literal: str
    spelling: str = ""  # of the operand, if it is not just a JAX array of those numbers

    @property
    def is_inexact(self) -> bool:
        return is_inexact(self.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return _shape(self.literal)

    @property
    def text(self) -> str:
        return self.spelling or f'jnp.array({self.literal}, "{self.dtype}")'


class Point(Struct, frozen=True):
    """Makes a call a function of one number, which is a special one."""

    operand: int
    value: float
    is_factor: bool  # of the whole operand; or else it is its first element

    @property
    def place(self) -> str:
        size = abs(self.value)
        return f"at {size:g}" if size in (0, 1) else "at a tiny number" if size < 1 else "at a large number"


class Call(Struct, frozen=True, kw_only=True):
    op: str
    expression: str
    operands: tuple[Operand, ...]
    x64: bool
    has_usual_dtypes: bool = False  # for which its row is written, so JAX has to accept it
    like_numpy: bool = False  # NumPy or SciPy has the same function
    by_bits: bool = False  # another dtype gives another result altogether
    surrogate: bool = False  # its derivative is not the slope of its values
    lacks_derivatives: bool = False  # JAX says so
    lacks_batching: bool = False
    makes_refs: bool = False
    is_guessed: bool = False  # only a base can say whether it is valid, and what it gives
    # JAX tells these.
    gives: tuple[str, ...] = ()  # the dtype of each leaf of the result
    rank: int | None = None  # of the result, if that is one array
    size: int = 0  # of its jaxpr

    @property
    def parameters(self) -> str:
        return ", ".join(each.name for each in self.operands)


def is_inexact(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


@lru_cache(maxsize=256)
def _shape(literal: str) -> tuple[int, ...]:
    return tuple(np.shape(ast.literal_eval(literal)))
