"""An op that has no model, as a black box that gives its value and its derivatives at a point."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Tracer, concrete

# Takes a question with a `point` and an `order`. Gives `value` and `error`, or why it is `undefined` there.
PlainCalls = Callable[[dict[str, Any]], dict[str, Any]]


class Undefined(Exception):
    """The plain call fails or is not finite at this point, so the program has no meaning."""


def call(
    jnp: Arrays, plain_calls: PlainCalls | None, question: dict[str, Any], *operands: Any
) -> tuple[Any, ...]:
    def at(point: Any, order: int) -> Any:
        if plain_calls is None:
            raise Undefined("no JAX is there to call it")
        answer = plain_calls({**question, "point": jnp.rounded(point).tolist(), "order": order})
        if "undefined" in answer:
            raise Undefined(answer["undefined"])
        return jnp.measured(np.array(answer["value"], float), np.array(answer["error"], float))

    for x, (low, high) in zip(operands, question["bounds"], strict=True):
        if (low is not None and np.any(concrete(x) <= low)) or (
            high is not None and np.any(concrete(x) >= high)
        ):
            raise Undefined("outside its domain")
    point = jnp.rearrange(lambda *arrays: np.concatenate([np.ravel(each) for each in arrays]), *operands)
    for order in range(min(jnp.zeros_filled_to_order, 2) + 1):
        at(concrete(point), order)
    flat, results, start = _derivatives(jnp, at, point, 0), [], 0
    for dtype, shape in question["results"]:
        part = jnp.rearrange(lambda v, i=start, shape=shape: v[i : i + prod(shape)].reshape(shape), flat)
        results.append(part if dtype == "float" else np.round(concrete(part)).astype(dtype))
        start += prod(shape)
    return tuple(results)


def _derivatives(jnp: Arrays, at: Callable[[Any, int], Any], x: Any, order: int) -> Any:
    """With an axis for the result, and one for the input at each order."""
    if not isinstance(x, Tracer):
        return at(x, order)
    out, slopes = (_derivatives(jnp, at, x.primal, each) for each in (order, order + 1))
    last = order + 1
    if x.level.forward:
        return Tracer(x.level, out, jnp.total(jnp.multiply(slopes, x.tangent), last))

    def pull(cts: list[Any]) -> list[Any]:
        return [jnp.total(jnp.multiply(slopes, jnp.expand_dims(cts[0], last)), tuple(range(last)))]

    return x.level.record([x], [out], pull)[0]
