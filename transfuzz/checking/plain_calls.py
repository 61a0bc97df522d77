"""What a function that has no model gives at a point, and its derivatives there. The model asks for these.

The value is that of the plain call. A derivative is JAX's own, of the function by itself, in forward mode if
it has that. Where finite differences show that to be wrong, they take its place. So a program fails if a
rule is wrong, if reverse mode disagrees with forward mode, or if any construct changes a result.
"""

from __future__ import annotations

from itertools import product
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves, tree_map

from . import raised_errors
from .analysis import in_float64, widen
from .leaves import numbers
from .numerical import CERTAIN, Array, Miss, estimates, weigh
from .termination import ends

_MOST_CALLS = 2500  # for one array of derivatives

_flats: dict[tuple[int, str, bool], _Flat] = {}


class _Undefined(Exception):
    pass


def answer(request: dict[str, Any], names: dict[str, Any]) -> dict[str, Any]:
    """`request["function"]` is an expression in `names`."""
    point = np.asarray(request["point"], float)
    try:
        value, error = _checked(request, names, point)
    except Exception as trouble:
        return {"undefined": raised_errors.gist(trouble)}
    if not np.isfinite(value).all():
        return {"undefined": "it is not finite"}
    return {"value": value.tolist(), "error": error.tolist()}


def forget() -> None:
    _flats.clear()


def _checked(request: dict[str, Any], names: dict[str, Any], point: Array) -> tuple[Array, Array]:
    """The derivatives of that order, and how far those that are finite differences may be off."""
    order, flat = request["order"], _flat(request, names)
    if request["may_not_end"] and not order and not ends(lambda: flat.derivatives(point, 0)):
        raise _Undefined("it does not end")
    claimed = flat.derivatives(point, order)
    exact = np.zeros(claimed.shape)
    if not order or request["surrogate"] or not (misses := _misses(flat, claimed, point, request)):
        return claimed, exact
    with in_float64():  # what is wrong there too is no matter of rounding
        wide = _widened(request, names, point)
        if wide and not (misses := _misses(*wide, point, request)):
            raise _Undefined("its derivative is off by rounding alone")
    for column, measured, error in misses:
        is_wrong = ~(np.abs(claimed[..., column] - measured) <= CERTAIN * error)
        claimed[..., column] = np.where(is_wrong, measured, claimed[..., column])
        exact[..., column] = np.where(is_wrong, error, 0)
    return claimed, exact


def _misses(
    flat: _Flat, claimed: Array, point: Array, request: dict[str, Any]
) -> list[tuple[int, Array, Array]]:
    """For each input along which a derivative is surely wrong, the best finite differences."""
    order, eps, found = request["order"], request["eps"], []
    rtol = max(eps ** (1 / 3) / 2, request["rtol"])
    step_eps = float(np.finfo(float).eps) if flat.is_wide and eps < 1e-6 else eps
    for column, way in enumerate(np.eye(point.size)):

        def ladder(way: Array = way) -> Any:
            return estimates(
                lambda xs: [flat.derivatives(xs[0], order - 1, jitted=True)], [point], [way], step_eps
            )

        if isinstance(weigh([claimed[..., column]], ladder(), rtol), Miss):
            values, spreads = map(np.array, zip(*((rung[0].value, rung[0].error) for rung in ladder())))
            best = np.argmin(np.nan_to_num(spreads, nan=np.inf), axis=0)[None]
            value, error = (np.take_along_axis(each, best, axis=0)[0] for each in (values, spreads))
            found.append((column, value, error + rtol * np.abs(value)))
    return found


def _widened(request: dict[str, Any], names: dict[str, Any], point: Array) -> tuple[_Flat, Array] | None:
    """The function and its derivatives in float64, if it takes that."""
    try:
        wide = _flat(request, names, is_wide=True)
        return wide, wide.derivatives(point, request["order"])
    except Exception:
        return None


def _flat(request: dict[str, Any], names: dict[str, Any], is_wide: bool = False) -> _Flat:
    key = id(names), request["function"], is_wide
    if key not in _flats:
        example = request["example"]
        scope = {**names, **({example: tree_map(widen, names[example])} if is_wide and example else {})}
        exec(request["definitions"], scope)
        _flats[key] = _Flat(eval(request["function"], scope), request["shapes"], request["forward"], is_wide)
    return _flats[key]


class _Flat:
    """The function, from one vector to another. It never goes under `vmap`, whose rule may be the fault."""

    def __init__(self, f: Callable[..., Any], shapes: list[list[int]], forward: bool, is_wide: bool) -> None:
        self._f, self._shapes, self._forward, self.is_wide = f, shapes, forward, is_wide
        self._size = 0  # of its result
        self._jitted: Callable[..., Any] | None = jax.jit(self._along)

    def derivatives(self, point: Array, order: int, *, jitted: bool = False) -> Array:
        """With an axis for the result, and one for the input at each order."""
        if not order:
            value = self._call(point) if jitted else numbers(self._along(jnp.asarray(point)))
            self._size = value.size
            return value
        self._size = self._size or self.derivatives(point, 0).size
        sizes = [point.size] * order if self._forward else [self._size] + [point.size] * (order - 1)
        if np.prod(sizes) > _MOST_CALLS:
            raise _Undefined("it has too many derivatives")
        try:
            rows = [self._call(point, *ways) for ways in product(*map(np.eye, sizes))]
        except Exception as error:
            if raised_errors.refusal(error) or self.is_wide:
                raise
            return np.full((self._size, *[point.size] * order), np.nan)  # for finite differences to replace
        stacked = np.reshape(rows, (*sizes, -1))
        return np.moveaxis(stacked, -1, 0) if self._forward else stacked

    def _call(self, *arrays: Array) -> Array:
        """Under `jit` if it can be, since there are many calls."""
        if self._jitted:
            try:
                return numbers(self._jitted(*arrays))
            except Exception:
                self._jitted = None
        return numbers(self._along(*map(jnp.asarray, arrays)))

    def _along(self, x: Any, *ways: Any) -> Any:
        """The derivative along `ways`. In reverse mode they are cotangents."""
        if not ways:
            stops = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
            parts = (
                x[end - np.prod(shape, dtype=int) : end].reshape(shape)
                for end, shape in zip(stops, self._shapes)
            )
            return jnp.concatenate([jnp.ravel(out).astype(x.dtype) for out in tree_leaves(self._f(*parts))])

        def inner(x: Any) -> Any:
            return self._along(x, *ways[:-1])

        return jax.jvp(inner, (x,), (ways[-1],))[1] if self._forward else jax.vjp(inner, x)[1](ways[-1])[0]
