"""Makes a function of positional arrays out of one that takes keywords or refs, or gives too much."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Callable

import jax
from jax.tree_util import tree_flatten, tree_leaves, tree_map

from ..reference.leaves import leaves, parts
from .declarations import Misuse
from .function import names_of

Function = Callable[..., Any]


def with_keywords(fn: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Function, list[Any]]:
    """The keyword arguments come last, under their names."""
    if not kwargs:
        return fn, list(args)
    if not (isinstance(kwargs, Mapping) and all(isinstance(x, str) and x.isidentifier() for x in kwargs)):
        raise Misuse("the keyword arguments must be a dict whose keys are names")
    count, keywords = len(args), list(kwargs)

    @_like(fn)
    def positional(*given: Any) -> Any:
        return fn(*given[:count], **dict(zip(keywords, given[count:])))

    names = dict.fromkeys([*names_of(fn, count), *keywords])
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    positional.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return positional, [*args, *kwargs.values()]


def without_refs(fn: Function, examples: Sequence[Any]) -> tuple[Function, Sequence[Any]]:
    """Each call gets new refs, and what they hold at its end is part of its result."""
    ref: Any = getattr(jax, "Ref", ())
    try:
        are_refs = tree_map(lambda leaf: isinstance(leaf, ref), tree_leaves(examples))
    except Exception:
        return fn, examples  # it is for `Function` to say why they cannot be flattened
    if not any(are_refs):
        return fn, examples

    @_like(fn)
    def on_arrays(*given: Any) -> Any:
        flat, structure = tree_flatten(given)
        flat = [jax.new_ref(x) if is_ref else x for x, is_ref in zip(flat, are_refs)]
        result = fn(*structure.unflatten(flat))
        return {"returned": result, "refs": [x[...] for x, is_ref in zip(flat, are_refs) if is_ref]}

    return on_arrays, tree_map(lambda leaf: leaf[...] if isinstance(leaf, ref) else leaf, list(examples))


def leaving_out(fn: Function, paths: Sequence[str]) -> Function:
    """With None for each leaf of the result at these paths, such as `result.state`."""
    if not paths:
        return fn

    @_like(fn)
    def partly(*given: Any) -> Any:
        result = fn(*given)
        every = {part.name: part for part in parts(result, "result")}
        for path in {*map(_spelt, paths)} - every.keys():
            known = ", ".join(sorted(every, key=len)[1:7]) or "no parts"
            raise Misuse(f"the result has nothing at {path} to leave out; it has {known}")
        left = {x.key for path in map(_spelt, paths) for x in leaves(every[path].value, key=every[path].key)}
        flat = [None if leaf.key in left else leaf.value for leaf in leaves(result)]
        return jax.tree_util.tree_structure(result).unflatten(flat)

    return partly


def _spelt(path: str) -> str:
    path = path.replace('"', "'")
    return path if path.startswith("result") else f"result{'' if path[:1] in '.[' else '.'}{path}"


def _like(fn: Function) -> Callable[[Function], Function]:
    """With its signature, and what says which of its arguments are static."""
    return functools.wraps(fn, assigned=("__name__", "nondiff_argnums", "lower"), updated=())
