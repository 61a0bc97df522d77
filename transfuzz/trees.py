"""Pytrees of tuples, lists, dicts, partials and None, without JAX."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable


def tree_map(f: Callable[..., Any], tree: Any, *rest: Any) -> Any:
    """Follows the structure of `tree`. What stands at its leaves in `rest` is passed whole, even None."""
    if tree is None:
        return None
    if isinstance(tree, (tuple, list)):
        return type(tree)(tree_map(f, *branches) for branches in zip(tree, *rest))
    if isinstance(tree, dict):
        return {key: tree_map(f, tree[key], *(other[key] for other in rest)) for key in sorted(tree)}
    if isinstance(tree, partial):
        return type(tree)(tree.func, *tree_map(f, tree.args, *(other.args for other in rest)))
    return f(tree, *rest)


def tree_leaves(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    tree_map(leaves.append, tree)
    return leaves


def tree_like(tree: Any, leaves: list[Any]) -> Any:
    remaining = iter(leaves)
    return tree_map(lambda _: next(remaining), tree)


def by_path(tree: Any, path: str = "") -> dict[str, Any]:
    """Each leaf under the subscripts that reach it, such as `[0]["y"]`."""
    if isinstance(tree, (tuple, list)):
        branches = [(f"[{index}]", branch) for index, branch in enumerate(tree)]
    elif isinstance(tree, dict):
        branches = [(f'["{key}"]', tree[key]) for key in sorted(tree)]
    elif isinstance(tree, partial):
        branches = [(".args", tree.args)]
    else:
        return {} if tree is None else {path: tree}
    return {full: leaf for step, branch in branches for full, leaf in by_path(branch, path + step).items()}


def outline(tree: Any) -> str:
    """The structure alone, as a Python literal with 0 for each leaf."""
    return repr(tree_map(lambda _: 0, tree))
