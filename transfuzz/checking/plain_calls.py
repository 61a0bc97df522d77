"""What a function that has no model gives at a point, and its derivatives there. The model asks for these.

The value is that of the plain call. A derivative is JAX's own, of the function by itself, in forward mode if
it has that. Where finite differences show that to be wrong, they take its place. So a program fails if a
rule is wrong, if reverse mode disagrees with forward mode, or if any construct changes a result.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves, tree_map

from ..calls.context import Context, Layer
from ..calls.text import Facts
from ..reference.compare import Array, Leaf
from ..reference.expected import expected, gives
from ..reference.leaves import dtype_of, is_array, is_float, numbers
from ..reference.subject import Subject
from ..reference.tolerance import Tolerance
from . import raised_errors
from .termination import ends

_MOST_CALLS = 2500  # for one array of derivatives
_PLAIN, _JACOBIAN = Context(), Context.of(Layer("jacfwd", ("x",)))
_flats: dict[tuple[int, str], _Flat] = {}


class _Undefined(Exception):
    pass


def answer(request: dict[str, Any], names: dict[str, Any]) -> dict[str, Any]:
    """`request["function"]` is an expression in `names`."""
    try:
        if (key := (id(names), request["function"])) not in _flats:
            _flats[key] = _Flat(request, names)
        with np.errstate(all="ignore"):
            value, error = _flats[key].checked(np.asarray(request["point"], dtype_of(1.0)), request["order"])
    except Exception as trouble:
        return {"undefined": raised_errors.gist(trouble)}
    if not np.isfinite(value).all():
        return {"undefined": "it is not finite"}
    return {"value": value.tolist(), "error": error.tolist()}


def forget() -> None:
    _flats.clear()


class _Flat:
    """The function, from one vector to another. It never goes under `vmap`, whose rule may be the fault."""

    def __init__(self, request: dict[str, Any], names: dict[str, Any]) -> None:
        self._request, self._names, self._dtype = request, names, dtype_of(1.0)
        self._functions: dict[bool, Callable[..., Any]] = {}
        tolerance = Tolerance.of_users_function(request["eps"], request["rtol"])
        self._subject = Subject(
            {"f": self._along}, {}, Facts(()), tolerance, stops_on_purpose=bool(request["example"])
        )
        self._size = 0  # of its result
        self._is_traced: bool | None = None

    def checked(self, point: Array, order: int) -> tuple[Array, Array]:
        """The derivatives of that order, and how far those that are finite differences may be off.

        They have an axis for the result, and one for the input at each order.
        """
        if self._request["may_not_end"] and not order and not ends(lambda: self._along(jnp.asarray(point))):
            raise _Undefined("it does not end")
        claimed = self._derivatives(point, order)
        errors = np.zeros(claimed.shape)
        if not order or self._request["surrogate"]:
            return claimed, errors
        # Each is the Jacobian of a derivative of one order less, which in reverse mode is a pullback.
        is_pulled = order > 1 and not self._request["forward"]
        for i, ways in enumerate(
            [[way] for way in np.eye(self._size if is_pulled else point.size)] if order > 1 else [[]]
        ):
            block = np.s_[...] if order == 1 else np.s_[i] if is_pulled else np.s_[:, i]
            subject = replace(self._at(point, *ways), is_traced=self._is_like_its_jaxpr(point))
            subject = replace(
                subject, widens=gives(subject.widened, subject.leaves(subject.run_cheaply(_PLAIN)))
            )
            found = expected(subject, _JACOBIAN, {"": Leaf(claimed[block], str(self._dtype))})
            [leaf] = found.leaves.values()
            is_wrong = ~(leaf.excess(claimed[block]) <= 0)
            if is_wrong.any() and found.is_right_in_float64 and np.isfinite(claimed[block]).all():
                raise _Undefined("its derivative is off by rounding alone")
            claimed[block] = np.where(is_wrong, leaf.values, claimed[block])
            errors[block] = np.where(is_wrong, leaf.tolerance / 3, 0)
        return claimed, errors

    def _is_like_its_jaxpr(self, point: Array) -> bool:
        """It may do something else when it is traced, and then only plain calls give its slopes."""
        if self._is_traced is None:
            subject = self._at(point)
            self._is_traced = gives(subject, subject.leaves(self._along(jnp.asarray(point))))
        return self._is_traced

    def _derivatives(self, point: Array, order: int) -> Array:
        if not order:
            self._size = (value := numbers(self._along(jnp.asarray(point)))).size
            return value
        self._size, is_forward = self._size or self._derivatives(point, 0).size, self._request["forward"]
        sizes = [point.size] * order if is_forward else [self._size] + [point.size] * (order - 1)
        if np.prod(sizes) > _MOST_CALLS:
            raise _Undefined("it has too many derivatives")
        try:
            rows = [numbers(self._at(point, *x).run_cheaply(_PLAIN)) for x in product(*map(np.eye, sizes))]
        except Exception as error:
            if raised_errors.refusal(error):
                raise
            return np.full((self._size, *[point.size] * order), np.nan)  # for finite differences to replace
        stacked = np.reshape(rows, (*sizes, -1))
        return np.moveaxis(stacked, -1, 0) if is_forward else stacked

    def _at(self, point: Array, *ways: Array) -> Subject:
        values = {"x": point, **{f"way{i}": way.astype(point.dtype) for i, way in enumerate(ways)}}
        return replace(self._subject, values=values, facts=Facts(list(values)))

    def _along(self, x: Any, *ways: Any) -> Any:
        """The derivative along `ways`. In reverse mode they are cotangents."""
        if not ways:
            shapes = self._request["shapes"]
            parts = jnp.split(x, np.cumsum([np.prod(shape, dtype=int) for shape in shapes])[:-1])
            results = self._function(x.dtype != self._dtype)(*map(jnp.reshape, parts, shapes))
            return jnp.concatenate([jnp.ravel(out).astype(x.dtype) for out in tree_leaves(results)])

        def inner(x: Any) -> Any:
            return self._along(x, *ways[:-1])

        is_forward = self._request["forward"]
        return jax.jvp(inner, (x,), (ways[-1],))[1] if is_forward else jax.vjp(inner, x)[1](ways[-1])[0]

    def _function(self, is_wide: bool) -> Callable[..., Any]:
        """In float64, the arguments that stay as in the example are widened too."""
        if is_wide not in self._functions:
            scope, example = dict(self._names), self._request["example"]
            if is_wide and example:
                with jax.ensure_compile_time_eval():
                    scope[example] = tree_map(
                        lambda x: jnp.asarray(numbers(x)) if is_array(x) and is_float(x) else x,
                        scope[example],
                    )
            exec(self._request["definitions"], scope)
            self._functions[is_wide] = eval(self._request["function"], scope)
        return self._functions[is_wide]
