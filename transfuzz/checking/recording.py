"""Keeps a few small and different calls of each function, with their concrete arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_flatten

from ..reference.leaves import is_array, is_float, is_key, is_scalar


class NotConcrete(Exception):
    """An argument is being staged, so it has no value yet."""


@dataclass(frozen=True)
class RecordedCall:
    function: Callable[..., Any]
    structure: Any  # of its positional and its keyword arguments
    leaves: Sequence[Any]  # with copies of JAX's arrays, which the call may donate
    are_copies: Sequence[bool]
    x64: bool

    @classmethod
    def of(cls, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> RecordedCall:
        """Under a derivative it has the primals, and under a `vmap` the first example."""
        flat, structure = tree_flatten((tuple(args), dict(kwargs)))
        are_copies = [isinstance(x, jax.Array) and not is_key(x) for x in flat]
        return cls(function, structure, list(map(_concrete, flat)), are_copies, bool(jax.config.values[_X64]))

    @property
    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        flat = (jnp.asarray(x) if is_copy else x for x, is_copy in zip(self.leaves, self.are_copies))
        args, kwargs = self.structure.unflatten(flat)
        return args, kwargs

    @property
    def size(self) -> int:
        return sum(x.size for x in self.leaves if is_array(x))

    @property
    def kind(self) -> Hashable:
        """Calls of one kind would show the same faults."""

        def of(x: Any) -> Hashable:
            if not is_array(x):
                return x if isinstance(x, (bool, str)) else type(x).__name__
            is_special = is_float(x) and not (np.isfinite(x * 1.0).all() and x.all())
            return x.ndim, str(x.dtype), is_special

        return self.structure.num_nodes, *map(of, self.leaves)


_X64 = "jax_enable_x64"


class Recorder:
    def __init__(self, kept: int, largest: float) -> None:
        """It keeps so many calls of each function, of no more than `largest` elements."""
        self._kept, self._largest = kept, largest
        self._calls = defaultdict[str, "dict[Hashable, RecordedCall]"](dict)

    def note(
        self, name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        """Raises `NotConcrete`."""
        size = sum(
            np.size(x) for x in jax.tree_util.tree_leaves((args, kwargs)) if is_array(x) or is_float(x)
        )
        if 0 < size <= self._largest:
            call, calls = RecordedCall.of(function, args, kwargs), self._calls[name]
            calls[call.kind] = min(calls.get(call.kind, call), call, key=_rank)

    def calls(self) -> dict[str, list[RecordedCall]]:
        return {name: sorted(x.values(), key=_rank)[: self._kept] for name, x in self._calls.items() if x}


def _rank(call: RecordedCall) -> tuple[bool, bool, int]:
    """A single number hides a wrong axis, and half precision a wrong factor."""
    arrays = [x for x in call.leaves if is_array(x)]
    is_coarse = not any(is_float(x) and x.dtype.itemsize >= 4 for x in arrays)
    return is_coarse, max((x.size for x in arrays), default=0) < 2, call.size


def _concrete(leaf: Any) -> Any:
    if not isinstance(leaf, jax.core.Tracer):
        return np.array(leaf) if is_array(leaf) and not is_key(leaf) else leaf
    if hasattr(type(leaf), "primal"):
        return _concrete(np.asarray(leaf.primal, leaf.dtype) if is_scalar(leaf.primal) else leaf.primal)
    if hasattr(type(leaf), "batch_dim") and not is_key(leaf):
        inner = _concrete(leaf.val)
        return inner.take(0, leaf.batch_dim) if isinstance(leaf.batch_dim, int) else inner
    raise NotConcrete
