"""Runs the code of a composition: on JAX, or with plain calls in Python loops for all but derivatives."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Callable

import jax
import jax.numpy as jnp
from jax.tree_util import tree_flatten, tree_leaves, tree_map

from . import probes

Function = Callable[..., Any]
FILE = "<composition>"


def execute(code: str, names: dict[str, Any], *, plainly: bool = False) -> Any:
    """Gives the names that it has defined."""
    helpers = {name: getattr(probes, name) for name in probes.__all__}
    scope = {**helpers, **names, "jax": _PLAIN if plainly else jax}
    exec(compile(code, FILE, "exec"), scope)
    jax.block_until_ready(scope["result"])
    return scope


def _row(tree: Any, index: int, axes: Any = 0) -> Any:
    """`axes` is one for all leaves, or a tree of them."""
    flat, structure = tree_flatten(tree)
    each = [axes] * len(flat) if isinstance(axes, int) else tree_leaves(axes)
    return structure.unflatten(
        [x[(slice(None),) * (axis % x.ndim) + (index,)] for x, axis in zip(flat, each)]
    )


def _stacked(rows: list[Any]) -> Any:
    return tree_map(lambda *leaves: jnp.stack(leaves), *rows)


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


_PLAIN = SimpleNamespace(
    jit=lambda f: f,
    checkpoint=lambda f: f,
    vmap=_vmap,
    lax=SimpleNamespace(scan=_scan, cond=_cond),
    jvp=jax.jvp,
    grad=jax.grad,
)
