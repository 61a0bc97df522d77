"""A function and its arguments, split into what is traced and what is held static."""

from __future__ import annotations

import copy
import inspect
import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Callable

import jax.numpy as jnp
import numpy as np
from jax import tree_util

from ..calls.text import Facts
from ..reference import probes
from ..reference.leaves import (
    Part,
    is_array,
    is_float,
    is_key,
    is_scalar,
    is_traceable,
    leaves,
    numbers,
    parts,
)
from .declarations import Misuse, Options
from .domain import Bounds

MOST_LEAVES = 1000  # JAX takes a minute to trace and compile the checks of so many
# No argument may go by one of these in the text of a context.
_RESERVED = re.compile(
    "|".join(
        [
            *probes.__all__,
            "f",
            r"f\d",
            "jax",
            "result",
            "step",
            "body",
            "carry",
            "row",
            "mesh",
            "count",
            "P",
            "shared",
        ]
    )
)


@dataclass(frozen=True)
class Argument:
    name: str
    example: Any
    held: frozenset[str] = frozenset()  # the names of its static leaves
    is_state: bool = False

    @cached_property
    def leaves(self) -> list[Part]:
        return leaves(self.example, self.name)

    @property
    def free(self) -> list[Part]:
        """In the order of the tree that is traced, which for a dict is that of its keys."""
        free = [leaf for leaf in self.leaves if leaf.name not in self.held]
        return sorted(free, key=lambda leaf: leaf.name) if self.held else free

    @property
    def variable(self) -> str:
        """What the code of a composition calls it."""
        return f"{self.name}_" if _RESERVED.fullmatch(self.name) else self.name

    def traced(self, value: Any) -> Any:
        """A tree like the example, as it is traced: whole, or else as a dict of its free leaves."""
        flat, treedef = tree_util.tree_flatten(value)
        arrays = {
            leaf.name: each if is_key(each) else jnp.asarray(each)
            for leaf, each in zip(self.leaves, flat)
            if leaf.name not in self.held
        }
        return arrays if self.held else treedef.unflatten(list(arrays.values()))

    def whole(self, traced: Any) -> Any:
        if not self.held:
            return traced
        flat = [traced.get(leaf.name, leaf.value) for leaf in self.leaves]
        return tree_util.tree_structure(self.example).unflatten(flat)


@dataclass(frozen=True)
class Function:
    fn: Callable[..., Any]
    arguments: tuple[Argument, ...]
    live: tuple[str, ...]  # the variables of those that `f` takes
    is_spoilt_by_calls: bool = False  # it leaves tracers in its arguments, so each call gets copies

    @classmethod
    def of(cls, fn: Callable[..., Any], examples: Sequence[Any], options: Options) -> Function:
        """Does not call the function."""
        if not callable(fn):
            raise Misuse(f"the function to check is a {type(fn).__name__}, which cannot be called")
        try:
            count = len(tree_util.tree_leaves(examples))
        except Exception as error:
            raise Misuse(f"the example arguments cannot be flattened: {error!r}") from error
        if count > MOST_LEAVES:
            raise Misuse(
                f"the example arguments have {count:,} leaves, and the limit is {MOST_LEAVES:,}; "
                "check a smaller model, or bind some arguments with functools.partial"
            )
        names = names_of(fn, len(examples))
        states = {resolve(text.partition("=")[0], names) for text in options.state}
        arguments = [Argument(name, each, is_state=name in states) for name, each in zip(names, examples)]
        static = [*options.static, *(names[i] for i in getattr(fn, "nondiff_argnums", ()) if i < len(names))]
        declared = {leaf for text in static for leaf in _leaves_at(text, arguments)}
        every = [leaf for each in arguments for leaf in each.leaves]
        if options.recorded and any(
            is_array(leaf.value) for leaf in every
        ):  # its test passed them as numbers
            declared.update(leaf.name for leaf in every if is_scalar(leaf.value))
        arguments = [replace(each, held=frozenset(_static(each, declared))) for each in arguments]
        if not any(each.free for each in arguments):
            raise Misuse("the example arguments hold no array or float, so there is nothing to transform")
        function = cls(fn, tuple(arguments), tuple(each.variable for each in arguments if each.free))
        function.bounds(options)  # which refuses an unknown name
        return function

    def bounds(self, options: Options) -> dict[str, list[Bounds]]:
        """Those that the user has stated, or that a recorded call suggests, by the name of each leaf."""
        found: dict[str, list[Bounds]] = {}
        for leaf in (
            x for each in self.arguments for x in each.free if options.recorded and is_float(x.value)
        ):
            found[leaf.name] = [Bounds.around(leaf.name, numbers(leaf.value))]
        for bounds in filter(None, map(Bounds.parse, options.domain)):
            for name in _leaves_at(bounds.name, self.arguments):
                found.setdefault(name, []).append(bounds)
        return found

    def with_values(self, new: Mapping[str, Any]) -> Function:
        """With other values at the leaves of these names."""

        def changed(each: Argument) -> Argument:
            flat = [new.get(leaf.name, leaf.value) for leaf in each.leaves]
            return replace(each, example=tree_util.tree_structure(each.example).unflatten(flat))

        return replace(self, arguments=tuple(map(changed, self.arguments)))

    @property
    def examples(self) -> list[Any]:
        return [each.example for each in self.arguments]

    @property
    def held(self) -> set[str]:
        return {name for each in self.arguments for name in each.held}

    @property
    def takes_filtered_trees(self) -> bool:
        """Whether an argument has both arrays and leaves that `jax.jit` refuses."""
        return any(len({is_traceable(leaf.value) for leaf in each.leaves}) > 1 for each in self.arguments)

    @property
    def spelling(self) -> str:
        """Of the plain call."""
        return f"f({', '.join(each.name for each in self.arguments)})"

    def with_leaves(self, change: Callable[[Any], Any]) -> Function:
        arguments = (
            replace(each, example=tree_util.tree_map(change, each.example)) for each in self.arguments
        )
        return replace(self, arguments=tuple(arguments))

    def holding(self, names: Iterable[str]) -> Function:
        more = set(names)
        arguments = (
            replace(each, held=each.held | more.intersection(leaf.name for leaf in each.leaves))
            for each in self.arguments
        )
        return replace(self, arguments=tuple(arguments))

    @cached_property
    def values(self) -> dict[str, Any]:
        """The arguments of `f`."""
        return {x.variable: x.traced(x.example) for x in self.arguments if x.variable in self.live}

    def call(self, *traced: Any) -> Any:
        """On trees of its own, which it may change, as it does a flax module that keeps statistics."""
        given = dict(zip(self.live, tree_util.tree_map(lambda leaf: leaf, traced)))
        arguments = (self.copied() if self.is_spoilt_by_calls else self).arguments
        return self.fn(*(x.whole(given[x.variable]) if x.variable in given else x.example for x in arguments))

    def copied(self) -> Function:
        """With copies of its containers and of the objects in them, as far as those can be copied."""
        return self.with_leaves(_copy)

    @property
    def switches(self) -> dict[str, bool]:
        """Its static booleans."""
        held = (leaf for each in self.arguments for leaf in each.leaves if leaf.name in each.held)
        return {leaf.name: leaf.value for leaf in held if isinstance(leaf.value, bool)}

    @cached_property
    def f(self) -> Callable[..., Any]:
        """The function, from what can be traced to what can be. One object, so that JAX's caches serve."""
        return lambda *traced: traceable(self.call(*traced))

    def facts(self, result: Any) -> Facts:
        free = {name: tree_util.tree_leaves(value) for name, value in self.values.items()}
        return Facts(
            self.live,
            mixed=[name for name in free if not all(map(is_float, free[name]))],
            symmetric=[name for name in free if any(map(is_symmetric, free[name]))],
            returns_mixed=not all(map(is_float, tree_util.tree_leaves(traceable(result)))),
        )


def _copy(leaf: Any) -> Any:
    with suppress(Exception):
        return leaf if is_traceable(leaf) else copy.deepcopy(leaf)
    return leaf


def traceable(result: Any) -> Any:
    """The result itself, or if it has leaves such as strings, a dict of the others."""
    if all(map(is_traceable, tree_util.tree_leaves(result))):
        return result
    return {leaf.key: leaf.value for leaf in leaves(result) if is_traceable(leaf.value)}


def resolve(text: str, names: Sequence[str]) -> str:
    """An argument's name, from that or its position."""
    if text.isdecimal() and int(text) < len(names):
        return names[int(text)]
    if text not in names:
        raise Misuse(f"the function has no argument {text!r}; those with an example are {', '.join(names)}")
    return text


def names_of(fn: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(fn).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    named = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL][:count]
    unnamed = [f"arg{i}" for i in range(count)]
    names = named + unnamed[len(named) :]
    return names if len(set(names)) == count and not any(map(keyword.iskeyword, names)) else unnamed


def _leaves_at(text: str, arguments: Sequence[Argument]) -> list[str]:
    every = [part for each in arguments for part in parts(each.example, each.name)]
    found = next((part for part in every if part.name == text.replace('"', "'")), None)
    if found is None:
        if not (text.isidentifier() or text.isdecimal()):
            raise Misuse(f"the example arguments have nothing at {text}")
        return _leaves_at(resolve(text, [each.name for each in arguments]), arguments)
    return [leaf.name for leaf in leaves(found.value, found.name)]


def _static(argument: Argument, declared: set[str]) -> list[str]:
    """What is static whatever the function does.

    A lone int or bool is an axis, a size or a switch. And a tree that `jax.jit` would refuse only ever meets
    a `jit` that filters for arrays.
    """
    is_setting = isinstance(argument.example, int) and not argument.is_state
    is_filtered = not all(is_traceable(leaf.value) for leaf in argument.leaves)
    return [
        leaf.name
        for leaf in argument.leaves
        if leaf.name in declared
        or not (is_array(leaf.value) or (is_scalar(leaf.value) and not is_setting and not is_filtered))
    ]


def is_symmetric(leaf: Any) -> bool:
    if not is_float(leaf) or leaf.ndim < 2 or not 1 < leaf.shape[-1] == leaf.shape[-2]:
        return False
    matrix = numbers(leaf)
    return bool(np.allclose(matrix, np.swapaxes(matrix, -1, -2).conj(), atol=0))
