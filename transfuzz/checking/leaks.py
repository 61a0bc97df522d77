"""Checks that no tracer outlives its trace, by looking for one in all that the function can reach.

JAX's own leak checker will not do. It also reports the tracers that a jaxpr keeps in its rules, as with every
solve of diffrax, and can take minutes to say so.
"""

from __future__ import annotations

import gc
import sysconfig
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any, Callable

import jax
from jax.tree_util import PyTreeDef, tree_structure

from ..reference.leaves import parts
from ..reference.probes import project
from .anatomy import trace
from .function import Function
from .results import FAILED, FUNCTION, PASSED, Result

_NOT_THEIRS = {"jax", "jaxlib", "numpy", "scipy", "pytest", "_pytest", __name__.partition(".")[0]}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def examine(function: Function) -> Result:
    """Under `grad` too, since rules run only there."""
    gradient = jax.grad(lambda traced: project(function.f(*traced)), allow_int=True)
    trials: dict[str, Callable[..., Any]] = {
        "jax.jit(f)": function.f,
        "jax.grad(lambda *args: project(f(*args)))": lambda *traced: gradient(traced),
    }
    roots = {"f": function.fn, **{each.name: each.example for each in function.arguments}}
    earlier = list(filter(_is_tracer, gc.get_objects()))
    for code, f in trials.items():
        with suppress(Exception):  # it is for a composition to report
            trace(f, *function.values.values())
        if path := _find_tracer(roots, set(map(id, earlier))):
            return Result(
                FAILED,
                f"A tracer outlives its trace, in `{path}`.",
                code=f"with jax.checking_leaks():\n    {code}({', '.join(function.live)})",
                path=path,
                cause=FUNCTION,
                evidence="it stores a traced value, in a global, an attribute or a closure",
            )
    return Result(PASSED)


def in_static_fields(result: Any, again: Callable[[], Any]) -> Result | None:
    """A transformation replaces the leaves of a result, and leaves the rest of its tree as it is."""

    def holder(tree: Any, ignored: set[int]) -> str | None:
        static = ((x.name, tree_structure(x.value).node_data()) for x in parts(tree, "result"))
        return next((name for name, data in static if _find_tracer({"": data}, ignored) is not None), None)

    if holder(result, set()) is None:
        return None
    earlier = list(filter(_is_tracer, gc.get_objects()))  # a function among them may reach an older leak
    if (name := holder(again(), set(map(id, earlier)))) is None:
        return None
    return Result(
        FAILED,
        f"It gives another tree than plain calls do: a static field of `{name}` holds a tracer.",
        path=name,
        cause=FUNCTION,
        evidence="its class keeps arrays outside its leaves, as in a closure or a bound method",
        signature="static tracer",
    )


def _is_tracer(thing: Any) -> bool:
    return issubclass(type(thing), jax.core.Tracer)  # `isinstance` would wake up lazy proxies


def _find_tracer(roots: dict[str, Any], ignored: set[int]) -> str | None:
    """The shortest way to one."""
    queue, seen = deque(roots.items()), {id(root): root for root in roots.values()}
    while queue:
        path, thing = queue.popleft()
        if _is_tracer(thing) and id(thing) not in ignored:
            return path
        for name, held in _holdings(path, thing):
            if (gc.is_tracked(held) or type(held) is PyTreeDef) and id(held) not in seen:
                seen[id(held)] = held
                queue.append((name, held))
    return None


def _holdings(path: str, thing: Any) -> Iterator[tuple[str, Any]]:
    """What it refers to, each with its path. Of JAX's objects, only a wrapped function is looked into."""
    kind = type(thing)
    if kind is FunctionType:
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or ()):
            yield from ((name, held) for held in gc.get_referents(cell))
        yield from ((f"{path}.{name}", getattr(thing, name)) for name in ("__defaults__", "__kwdefaults__"))
        yield from _attributes(path, vars(thing))
        yield from _globals(thing.__globals__)
    elif issubclass(kind, ModuleType):
        yield from _globals(object.__getattribute__(thing, "__dict__"))
    elif issubclass(kind, dict):
        yield from (
            (f"{path}[{key!r}]" if type(key) is str else f"{path}[...]", x) for key, x in dict.items(thing)
        )
    elif kind is PyTreeDef:
        yield from ((path, held) for held in (thing.node_data(), *thing.children()))
    elif kind in (list, tuple, deque):
        yield from ((f"{path}[{i}]", item) for i, item in enumerate(thing))
    elif not _is_jax(thing if issubclass(kind, type) else kind):
        with suppress(AttributeError):
            yield from _attributes(path, object.__getattribute__(thing, "__dict__"))
        yield from ((path, held) for held in gc.get_referents(thing) if kind is not FrameType)
    elif callable(thing) and not issubclass(kind, type):
        yield from _attributes(path, getattr(thing, "__dict__", {}))


def _attributes(path: str, names: Any) -> Iterator[tuple[str, Any]]:
    return ((f"{path}.{name}", held) for name, held in list(names.items()))


def _globals(names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    module, file = str(names.get("__name__")), str(names.get("__file__") or "")
    is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
    is_built_in = not file and module != "__main__"
    if not (is_standard or is_built_in or module.partition(".")[0] in _NOT_THEIRS):
        yield from _attributes(module, names)


def _is_jax(cls: type) -> bool:
    return str(getattr(cls, "__module__", "")).partition(".")[0] in ("jax", "jaxlib")
