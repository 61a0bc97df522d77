"""What the code of a composition calls, besides JAX. They are public, as `transfuzz.checking.probes`."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_flatten, tree_leaves, tree_map

from ..calls.helpers import weights
from .leaves import dtype_of, is_float, is_key

__all__ = ["axes_of", "direction", "floats", "project", "refill", "stack"]


def stack(tree: Any, axis: int = 0) -> Any:
    """Two examples. Scaling keeps the second positive, sorted or symmetric if the first is."""

    def rows(leaf: Any) -> Any:
        place = min(axis, jnp.ndim(leaf))
        if is_key(leaf):
            others = jax.random.wrap_key_data(~jax.random.key_data(leaf), impl=jax.random.key_impl(leaf))
            return jnp.stack([leaf, others], place)
        first = np.asarray(leaf, dtype_of(leaf))
        return jnp.asarray(np.stack([first, first * 0.875 if is_float(leaf) else first], place), first.dtype)

    return tree_map(rows, tree)


def axes_of(stacked: Any, axis: int) -> Any:
    """The `in_axes` for what `stack` gives: a leaf that has too few axes is stacked on its last."""
    return tree_map(lambda leaf: min(axis, jnp.ndim(leaf) - 1), stacked)


def direction(tree: Any, symmetric: bool = False, seed: int = 0) -> Any:
    """Tangents that depend only on the shapes. With `symmetric`, those of square matrices are."""
    leaves, treedef = tree_flatten(tree)

    def tangent(phase: int, leaf: Any) -> Any:
        values = _weights(leaf, phase + 11 * seed)
        if symmetric and values.ndim > 1 and values.shape[-1] == values.shape[-2]:
            values = (values + np.swapaxes(values, -1, -2).conj()) / values.dtype.type(2)
        return jnp.asarray(values)

    return treedef.unflatten([tangent(*each) for each in enumerate(leaves)])


def project(tree: Any) -> Any:
    """One real number that depends on every float of the tree, each with its own weight."""
    return sum((_weights(leaf, phase + 5) * leaf).real.sum() for phase, leaf in enumerate(floats(tree)))


def _weights(leaf: Any, phase: int) -> Any:
    return weights(leaf if hasattr(leaf, "dtype") else np.zeros((), dtype_of(leaf)), phase)


def floats(tree: Any) -> list[Any]:
    """The leaves that have derivatives."""
    return [leaf for leaf in tree_leaves(tree) if is_float(leaf)]


def refill(tree: Any, new: list[Any]) -> Any:
    """The tree with other `floats`."""
    remaining = iter(new)
    return tree_map(lambda leaf: next(remaining) if is_float(leaf) else leaf, tree)
