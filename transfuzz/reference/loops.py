"""Stands in for the module `jax` in the text of a context: all but the derivatives are plain Python."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_flatten, tree_leaves

Function = Callable[..., Any]


def _row(tree: Any, index: int, axes: Any = 0) -> Any:
    """`axes` is one for all leaves, or a tree of them."""
    flat, structure = tree_flatten(tree)
    each = [axes] * len(flat) if isinstance(axes, int) else tree_leaves(axes)
    return structure.unflatten([_take(x, index, axis % x.ndim) for x, axis in zip(flat, each)])


def _take(x: Any, index: int, axis: int) -> Any:
    """NumPy's arrays stay NumPy's, which spares XLA."""
    if isinstance(x, np.ndarray):
        return np.asarray(x.take(index, axis))
    return jax.lax.index_in_dim(x, index, axis, keepdims=False)


def _stacked(rows: list[Any]) -> Any:
    """In the tree of the first. A class may have a new function among its static fields at each call."""
    columns = zip(*map(tree_leaves, rows))
    stacks = [(np if isinstance(leaves[0], np.ndarray) else jnp).stack(leaves) for leaves in columns]
    return tree_flatten(rows[0])[1].unflatten(stacks)


def _vmap(f: Function, in_axes: Any = 0) -> Function:
    def looped(*args: Any) -> Any:
        pairs = list(zip(args, in_axes if isinstance(in_axes, tuple) else [in_axes] * len(args)))
        size = next(
            leaf.shape[tree_leaves(axes)[0]]
            for arg, axes in pairs
            if axes is not None
            for leaf in tree_leaves(arg)
        )
        rows = ([arg if axis is None else _row(arg, i, axis) for arg, axis in pairs] for i in range(size))
        return _stacked([f(*row) for row in rows])

    return looped


def _scan(f: Function, carry: Any, xs: Any, length: int | None = None) -> tuple[Any, Any]:
    outs = []
    for i in range(length or len(tree_leaves(xs)[0])):
        carry, out = f(carry, _row(xs, i))
        outs.append(out)
    return carry, _stacked(outs)


def _cond(predicate: bool, if_true: Function, if_false: Function, *operands: Any) -> Any:
    return (if_true if predicate else if_false)(*operands)


PYTHON_LOOPS = SimpleNamespace(
    jit=lambda f: f,
    checkpoint=lambda f: f,
    vmap=_vmap,
    lax=SimpleNamespace(scan=_scan, cond=_cond),
    jvp=jax.jvp,
    grad=jax.grad,
    tree_util=jax.tree_util,
)
