"""A function that works on its example, with all that the checks need to know of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves, tree_map

from . import source
from .declarations import Options
from .function import Function
from .jaxprs import Anatomy, dissect, eps_of, trace
from .leaves import dtype_of, is_float, numbers


def coarsest(tree: Any) -> float:
    """The largest epsilon of its floats."""
    found = (eps_of(dtype_of(leaf)) for leaf in tree_leaves(tree) if is_float(leaf))
    return max(found, default=eps_of(dtype_of(1.0)))


def in_float64() -> Any:
    return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)


def widen(leaf: Any) -> Any:
    return jnp.asarray(numbers(leaf)) if hasattr(leaf, "dtype") and is_float(leaf) else leaf


@dataclass(frozen=True)
class Analysis:
    function: Function
    options: Options
    result: Any  # of the plain call
    native_eps: float = 0  # if it has been widened

    @cached_property
    def jaxpr(self) -> Any | None:
        """None if it cannot be traced, which is for the check of `jit` to report."""
        try:
            return trace(self.function.f, *self.function.values.values())
        except Exception:
            return None

    @cached_property
    def anatomy(self) -> Anatomy:
        return Anatomy(has_unknown_rules=True) if self.jaxpr is None else dissect(self.jaxpr)

    @cached_property
    def eps(self) -> float:
        """Of the coarsest dtype that it takes, gives or computes in."""
        return max(self.anatomy.eps, coarsest([self.function.values, self.result]))

    @property
    def may_not_end(self) -> bool:
        """At other points. What cannot be traced may loop in Python."""
        return self.jaxpr is None or self.anatomy.has_while_loop

    @property
    def precision(self) -> float:
        """The epsilon that tolerances go by. A rule need not be more exact than the dtype that it is for."""
        return max(self.eps, self.native_eps)

    @cached_property
    def facts(self) -> source.Facts:
        return self.function.facts(self.result)

    def at(self, function: Function, result: Any) -> Analysis:
        """Of the same function in another form, or at another point. It is not traced again."""
        other = replace(self, function=function, result=result)
        vars(other).update(jaxpr=self.jaxpr, anatomy=self.anatomy, eps=self.eps)
        return other

    def names(self, nudge: int | None = None) -> dict[str, Any]:
        """What a composition is given. With a seed to `nudge` by, each float is off by about a rounding."""
        rng = np.random.RandomState(nudge)

        def nudged(leaf: Any) -> Any:
            if nudge is None or not is_float(leaf):
                return leaf
            noisy = numbers(leaf) * (1 + self.precision * rng.choice([-1, 1], leaf.shape))
            return jnp.asarray(noisy, leaf.dtype)

        return {
            "f": self.function.f,
            **{name: tree_map(nudged, x) for name, x in self.function.values.items()},
        }

    def shown(self, code: str) -> str:
        parts = [
            f"{x.variable} is a dict of its traced leaves"
            for x in self.function.arguments
            if x.held and x.free
        ]
        parts += [f"{x.name} is fixed" for x in self.function.arguments if x.held and not x.free]
        return source.shown(code, "; ".join([f"f({', '.join(self.function.live)}) is your function", *parts]))

    @contextmanager
    def widened(self) -> Iterator[Analysis | None]:
        """In float64, if the function takes that. What is wrong there too is no matter of rounding."""
        eps = self.eps
        with in_float64():
            try:
                function = self.function.with_leaves(widen)
                widened = Analysis(function, self.options, function.call(*function.values.values()), eps)
            except Exception:
                widened = None
            yield widened
