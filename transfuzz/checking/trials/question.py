"""A trial, as a worker is told of it."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any


@dataclass(frozen=True)
class Question:
    function: str  # the plain call, as a lambda
    operands: list[list[str]]  # the name, the dtype and the literal of each
    text: str  # statements that set `result`, given `f` and the operands
    gives: list[str]  # the dtypes of that
    order: int  # of its derivatives
    is_compiled: bool
    point: float | None  # the special number, if it is at one
    is_factor: bool
    like_numpy: bool
    by_bits: bool
    surrogate: bool

    def arrays(self) -> dict[str, Array]:
        return {name: _array(literal, dtype) for name, dtype, literal in self.operands}

    def execute(self, names: dict[str, Any]) -> Any:
        exec(_compiled(self.text), names)
        return names["result"]

    @property
    def eps(self) -> float:
        """Of the coarsest dtype in it."""
        return max(map(eps_of, [*self.gives, *(dtype for _, dtype, _ in self.operands)]))


@cache
def eps_of(dtype: Any) -> float:
    return float(jnp.finfo(dtype).eps) if jnp.issubdtype(jnp.dtype(dtype), jnp.inexact) else 0.0


def widened(array: Array) -> Array:
    return array.astype(complex if array.dtype.kind == "c" else float) if eps_of(array.dtype) else array


def flat(tree: Any) -> Array:
    return np.concatenate([np.ravel(leaf).astype(complex) for leaf in jax.tree_util.tree_leaves(tree)])


def largest(values: Array) -> float:
    sizes = np.abs(values)
    return float(np.max(sizes, initial=0, where=np.isfinite(sizes)))


@lru_cache(maxsize=256)
def _array(literal: str, dtype: str) -> Array:
    return np.asarray(ast.literal_eval(literal), jnp.dtype(dtype))


@lru_cache(maxsize=256)
def _compiled(text: str) -> Any:
    return compile(text, "<trial>", "exec")
