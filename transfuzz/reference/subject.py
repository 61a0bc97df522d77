"""A function with example arguments, and the ways of running it in a context."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import product, takewhile
from typing import Any, Callable

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_flatten, tree_leaves, tree_map

from ..calls import text
from ..calls.context import DERIVATIVES, LOOPS, Context
from . import probes
from .compare import Leaf
from .leaves import dtype_of, is_float, is_key, leaves_of, numbers
from .loops import PYTHON_LOOPS
from .tolerance import Tolerance, eps_of
from .uncompiled import Trace

FILE = "<composition>"
_PROBES = {name: getattr(probes, name) for name in probes.__all__}
_NUDGES = 2


@dataclass(frozen=True)
class Subject:
    names: Mapping[str, Any]  # the function is `f`, and the others are for the text of a context
    values: Mapping[str, Any]  # its arguments
    facts: text.Facts
    tolerance: Tolerance
    is_traced: bool = True  # whether its jaxpr may stand in for it
    widens: bool = True  # it is the same function in float64
    surrogate: bool = False  # its derivative is not the slope of its values
    stops_on_purpose: bool = False  # or else a `stop_gradient` in it must not change its derivative
    independent: Callable[..., Any] | None = None  # the same function without JAX
    is_wide: bool = False  # it has been widened
    traces: dict[Any, Trace] = field(default_factory=dict)  # shared by all subjects with these names

    def precision(self) -> AbstractContextManager[Any]:
        """Whatever runs it has to be inside this."""
        return in_precision(x64=True) if self.is_wide else nullcontext()

    def execute(self, code: str, *, as_loops: bool = False, **more: Any) -> dict[str, Any]:
        """Gives the names that it has defined."""
        scope = {**_PROBES, **self.names, **self.values, **more, "jax": PYTHON_LOOPS if as_loops else jax}
        with self.precision():
            exec(_compiled(code), scope)
        return scope

    def function(self, context: Context, *, as_loops: bool = False, **more: Any) -> Callable[..., Any]:
        scope = self.execute(text.definitions(context, self.facts), as_loops=as_loops, **more)
        found: Callable[..., Any] = scope[text.outermost(context)]
        return found

    def arguments(self, context: Context) -> list[Any]:
        """With the examples that the context maps or scans."""
        return list(self.execute(f"result = [{', '.join(text.operands(context, self.facts))}]")["result"])

    def run(self, context: Context, *, as_loops: bool = False) -> Any:
        """For real, as its user would."""
        return self.result_of(text.composition(context, self.facts), as_loops=as_loops)

    def result_of(self, code: str, *, as_loops: bool = False, **more: Any) -> Any:
        with self.precision():
            arrays = tree_map(lambda x: jnp.asarray(x) if isinstance(x, np.ndarray) else x, dict(self.values))
        return jax.block_until_ready(self.execute(code, as_loops=as_loops, **arrays, **more)["result"])

    def trace(self, context: Context, arguments: Any = None, *, as_loops: bool = False) -> Trace:
        arguments = self.arguments(context) if arguments is None else list(arguments)
        leaves, structure = tree_flatten(arguments)
        types = tuple((np.shape(x), x.dtype, getattr(x, "weak_type", False)) for x in leaves)
        as_loops = as_loops and context.order < len(context.layers)
        key = text.definitions(context, self.facts), as_loops, self.is_wide, structure, types
        if key not in self.traces:
            with self.precision():
                self.traces[key] = Trace(
                    self.function(context, as_loops=as_loops), arguments, is_reference=self.is_wide
                )
        return self.traces[key]

    def run_uncompiled(self, context: Context, *, as_loops: bool = False) -> Any:
        """Loops around all derivatives run on NumPy, so that one trace serves many contexts."""
        layers = tuple(x for x in context.layers if not as_loops or x.kind in DERIVATIVES + LOOPS)
        outer = tuple(takewhile(lambda layer: as_loops and layer.kind in LOOPS, layers))

        def inner(*arguments: Any) -> Any:
            trace = self.trace(Context(layers[len(outer) :]), arguments, as_loops=as_loops)
            results = (x if is_key(x) else np.asarray(x) for x in trace(*tree_leaves(arguments)))
            return trace.structure.unflatten(results)

        with self.precision():
            arguments = tree_map(
                lambda x: x if is_key(x) or not outer else np.asarray(x), self.arguments(context)
            )
            return self.function(Context(outer), as_loops=True, f=inner)(*arguments)

    def run_cheaply(self, context: Context, *, as_loops: bool = False) -> Any:
        """Uncompiled if it can be."""
        if self.is_traced:
            with suppress(Exception):
                return self.run_uncompiled(context, as_loops=as_loops)
        return self.run(context, as_loops=as_loops)

    def leaves(self, result: Any) -> dict[str, Leaf]:
        with self.precision():
            return leaves_of(result)

    @cached_property
    def widened(self) -> Subject:
        """In float64, unless it is another function there, or fails."""
        if self.is_wide or not self.widens:
            return self
        values = tree_map(lambda x: numbers(x) if is_float(x) else x, dict(self.values))
        return replace(self, values={name: values[name] for name in self.values}, is_wide=True)

    def nudged(self) -> Iterator[Subject]:
        """With each float a few roundings off, in pairs that are off in opposite ways."""
        for seed, sign in product(range(_NUDGES), (-1, 1)):
            yield self.scaled(np.random.default_rng(seed), 6 * sign * self.tolerance.eps)

    def scaled(self, rng: np.random.Generator, most: float) -> Subject:
        """With each float off by between a third of this share and all of it."""

        def scale(x: Any) -> Any:
            noise = rng.choice([-most, most], np.shape(x)) * rng.uniform(1 / 3, 1, np.shape(x))
            return np.asarray(numbers(x) * (1 + noise), x.dtype) if is_float(x) else x

        return replace(self, values={name: tree_map(scale, x) for name, x in self.values.items()})


def in_precision(x64: bool) -> AbstractContextManager[Any]:
    manager: AbstractContextManager[Any] = (
        jax if hasattr(jax, "enable_x64") else jax.experimental
    ).enable_x64(x64)
    return manager


def coarsest(tree: Any) -> float:
    """The largest epsilon of its floats."""
    found = (eps_of(dtype_of(leaf)) for leaf in tree_leaves(tree) if is_float(leaf))
    return max(found, default=eps_of(dtype_of(1.0)))


@lru_cache(maxsize=256)
def _compiled(code: str) -> Any:
    return compile(code, FILE, "exec")
