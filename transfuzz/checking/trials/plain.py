"""The plain call as a function of NumPy arrays, by JAX and by NumPy or SciPy."""

from __future__ import annotations

from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Callable

import jax
import numpy as np
import scipy
from jax.tree_util import tree_leaves, tree_map

from .question import Array, eps_of, largest
from .running import function_of, quickly_jitted

_AS_NUMPY = {"jnp": np, "np": np, "jax": SimpleNamespace(scipy=scipy, tree_util=jax.tree_util)}


class PlainCall:
    """Finite differences come back to the same points, so it remembers."""

    def __init__(self, f: Callable[..., Any]) -> None:
        self._f = f
        self._results: dict[Any, tuple[Any, float]] = {}
        self.magnitude = 0.0  # of the results since this was last reset
        self.eps = 0.0  # of their dtype

    def __call__(self, *args: Any) -> Any:
        arrays = list(map(np.asarray, args))
        key = tuple((x.dtype.char, x.shape, x.tobytes()) for x in arrays)
        if key not in self._results:
            result = tree_map(np.asarray, self._f(*arrays))
            leaves: list[Array] = [leaf for leaf in tree_leaves(result) if eps_of(leaf.dtype)]
            self.eps = max((eps_of(leaf.dtype) for leaf in leaves), default=0)
            self._results[key] = result, max(map(largest, leaves), default=0)
        result, magnitude = self._results[key]
        self.magnitude = max(self.magnitude, magnitude)
        return result


@lru_cache(maxsize=16)
def by_jax(function: str, dtypes: tuple[str, ...]) -> PlainCall:
    return PlainCall(quickly_jitted(function_of(function)))


@lru_cache(maxsize=16)
def by_numpy(function: str, dtypes: tuple[str, ...]) -> PlainCall:
    """It raises where they lack the function or one of its options."""
    return PlainCall(eval(function, dict(_AS_NUMPY)))
