"""What a jaxpr tells of a function."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jax.tree_util import tree_leaves

from .tolerance import eps_of

_COSTS = {"while": 60, "scan": 60, "random_gamma": 200, "custom_linear_solve": 40, "random_bits": 40}


def equations(jaxpr: Any) -> Iterator[Any]:
    """With those of the jaxprs inside it."""
    for equation in jaxpr.eqns:
        yield equation
        yield from inside(equation)


def inside(equation: Any) -> Iterator[Any]:
    params = tree_leaves(list(equation.params.values()), is_leaf=lambda x: not isinstance(x, (list, tuple)))
    return (inner for value in params if hasattr(value, "eqns") for inner in equations(value))


def size(jaxpr: Any) -> int:
    """Its equations. One that XLA is slow to compile counts as many."""
    return sum(_COSTS.get(equation.primitive.name, 1) for equation in equations(jaxpr))


def coarsest_eps(jaxpr: Any) -> float:
    """Of the floats that it takes, gives, or rounds wider ones to. Those that it only widens are exact."""

    def eps(aval: Any) -> float:
        return eps_of(getattr(aval, "dtype", None))

    casts = (each for each in equations(jaxpr) if each.primitive.name == "convert_element_type")
    ends = ((each.invars[0].aval, each.outvars[0].aval) for each in casts)
    rounded = [new for old, new in ends if 0 < eps(old) < eps(new) and not old.weak_type]
    return max(map(eps, [*jaxpr.in_avals, *jaxpr.out_avals, *rounded]), default=0)
