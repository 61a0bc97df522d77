"""Reductions, cumulative ops, sorting and products of tensors."""

from collections.abc import Callable
from itertools import accumulate
from math import prod
from string import ascii_lowercase
from typing import Any

import numpy as np

from transfuzz.ops.meanings.op import Composite, Function, Op, Picker, Rest, along, an_axis
from transfuzz.program.types import FLOAT, INEXACT, INT, NUMBER, DType, Shape, require

_LONGEST_LOOP = 64  # rows that the model takes one by one
_MOST_TERMS = 2**25


def _mean(xp: Any, x: Any, axis: int | None = None) -> Any:
    array = xp.concrete(x)
    count = array.size if axis is None else array.shape[axis]
    require(count, "the mean of nothing")
    return xp.multiply(xp.sum(x, axis), 1 / count)


def _spread_out(xp: Any, x: Any, axis: int) -> Any:
    """The variance."""
    return _mean(xp, xp.square(xp.subtract(x, xp.expand_dims(_mean(xp, x, axis), axis))), axis)


def _softmax(xp: Any, x: Any, axis: int) -> Any:
    return xp.exp(xp.subtract(x, xp.expand_dims(_logsumexp(xp, x, 1.0, axis), axis)))


def _logsumexp(xp: Any, x: Any, weights: Any, axis: int) -> Any:
    require(xp.concrete(x).size, "the logarithm of nothing")
    return xp.log(xp.sum(xp.multiply(weights, xp.exp(x)), axis))


def _running(xp: Any, combine: Function, x: Any, axis: int, reverse: bool = False) -> Any:
    length = xp.concrete(x).shape[axis]
    require(0 < length <= _LONGEST_LOOP, "too few rows, or too many")
    step = -1 if reverse else 1
    rows = [xp.index(x, along(axis, i)) for i in range(length)]
    return xp.stack(list(accumulate(rows[::step], combine))[::step], axis)


def _cumsum(xp: Any, x: Any, axis: int, reverse: bool) -> Any:
    flip: Function = (lambda v: np.flip(v, axis)) if reverse else (lambda v: v)
    require(xp.concrete(x).ndim, "only NumPy takes a scalar for a vector")
    sums = xp.linear(
        lambda v: flip(np.cumsum(flip(v), axis)), lambda ct: _cumsum(xp, ct, axis, not reverse), x
    )
    return xp.accumulated(sums, xp.concrete(x).shape[axis])


def _order(xp: Any, x: Any, axis: int, ranks: slice, watch: Callable[[Any], None]) -> Any:
    """Where the elements of these ranks stand. `watch` is told how close they are to their neighbours."""
    array = xp.concrete(x)
    require(array.size and array.ndim, "there is nothing to sort")
    order = np.argsort(array, axis, kind="stable")
    watch(np.diff(np.take_along_axis(array, order, axis), axis=axis)[along(axis, ranks)])
    return order[along(axis, ranks)]


def _sorted(xp: Any, x: Any, axis: int, ranks: slice = slice(None)) -> Any:
    order = _order(xp, x, axis, ranks, lambda gaps: xp.near_kink(x, gaps))
    return xp.rearrange(lambda v: np.take_along_axis(v, order, axis), x)


def einsum(xp: Any, x: Any, y: Any, subscripts: str) -> Any:
    operands, _, out = subscripts.partition("->")
    first, second = operands.split(",")
    sizes = [*zip(first + second, xp.concrete(x).shape + xp.concrete(y).shape, strict=True)]
    require(len(first) == xp.concrete(x).ndim and len(set(sizes)) == len(dict(sizes)), "the sizes differ")
    require((terms := prod(dict(sizes).values())) <= _MOST_TERMS, "too many terms")
    if (product := xp.contract(x, y, subscripts, terms)) is not None:
        return product
    letters = out + "".join(sorted(set(first + second) - set(out)))

    def aligned(v: Any, own: str) -> Any:
        moved = xp.transpose(v, [own.index(letter) for letter in letters if letter in own])
        return xp.expand_dims(moved, [i for i, letter in enumerate(letters) if letter not in own])

    return xp.sum(xp.multiply(aligned(x, first), aligned(y, second)), tuple(range(len(out), len(letters))))


def _dot(xp: Any, x: Any, y: Any) -> Any:
    ranks = xp.concrete(x).ndim, xp.concrete(y).ndim
    require(ranks[0] and ranks[1] in (1, 2), "it takes a vector or a matrix")
    rows, columns = ascii_lowercase[: ranks[0] - 1], "z" * (ranks[1] - 1)
    return einsum(xp, x, y, f"{rows}y,y{columns}->{rows}{columns}")


def draw_einsum(pick: Picker, shape: Shape) -> Rest:
    first = ascii_lowercase[: len(shape)]
    sizes = dict(zip(first, shape, strict=True)) | {"z": pick.size(1, 3)}
    second = pick.shuffled([letter for letter in sizes if pick.chance(0.6)])
    out = [letter for letter in sizes if letter in [*first, *second]]
    out = [letter for letter in out if letter not in first or letter not in second or pick.chance(0.4)]
    subscripts = f"{first},{''.join(second)}->{''.join(pick.shuffled(out) if pick.chance(0.3) else out)}"
    return Rest((subscripts,), [tuple(sizes[letter] for letter in second)])


def _draw_axis(pick: Picker, shape: Shape) -> Rest:
    return Rest((an_axis(pick, shape),))


def _draw_direction(pick: Picker, shape: Shape) -> Rest:
    return Rest((an_axis(pick, shape), pick.chance(0.4)))


def _over_an_axis(name: str, meaning: Function, dtypes: frozenset[DType] = FLOAT, **traits: Any) -> Composite:
    return Composite(name, [dtypes], meaning, _draw_axis, rank=1, **traits)


def _cumulative(name: str, meaning: Function, dtypes: frozenset[DType] = FLOAT, **traits: Any) -> Composite:
    spelling, reverse = f"lax.{name}(jnp.asarray({{0}}), {{1}}, {{2}})", "jax.lax.cumsum(reverse)"
    return Composite(
        name, [dtypes], meaning, _draw_direction, spelling=spelling, also_needs=reverse, rank=1, **traits
    )


BASIC: list[Op] = [
    _over_an_axis("sum", lambda xp, x, axis=None: xp.total(x, axis), INEXACT | INT, linear=True),
    _over_an_axis("mean", _mean, INEXACT, linear=True),
]

REDUCTIONS: list[Op] = [
    _over_an_axis("prod", lambda xp, x, axis: xp.index(_running(xp, xp.multiply, x, axis), along(axis, -1))),
    _over_an_axis(
        "max", lambda xp, x, axis: xp.squeeze(_sorted(xp, x, axis, slice(-1, None)), axis), smooth=False
    ),
    _over_an_axis("min", lambda xp, x, axis: xp.squeeze(_sorted(xp, x, axis, slice(1)), axis), smooth=False),
    _over_an_axis("var", _spread_out),
    _over_an_axis(
        "norm",
        lambda xp, x, axis: xp.sqrt(xp.sum(xp.square(x), axis)),
        spelling="jnp.linalg.norm({0}, axis={1})",
    ),
    _over_an_axis("softmax", _softmax, spelling="jax.nn.softmax(jnp.asarray({0}), {1})"),
    _over_an_axis(
        "logsumexp", lambda xp, x, axis: _logsumexp(xp, x, 1.0, axis), spelling="special.logsumexp({0}, {1})"
    ),
    Composite(
        "weighted_logsumexp",
        [FLOAT] * 2,
        _logsumexp,
        lambda pick, shape: Rest((an_axis(pick, shape),), [shape]),
        spelling="special.logsumexp({0}, {2}, {1})",
        rank=1,
    ),
    _over_an_axis("sort", _sorted, FLOAT | INT, smooth=False),
    _over_an_axis(
        "argmax",
        lambda xp, x, axis: np.squeeze(_order(xp, -xp.concrete(x), axis, slice(1), xp.near_jump), axis),
        gives=DType.INT,
        smooth=False,
    ),
    _over_an_axis(
        "argsort",
        lambda xp, x, axis: _order(xp, x, axis, slice(None), xp.near_jump),
        gives=DType.INT,
        smooth=False,
    ),
    _cumulative("cumsum", _cumsum, FLOAT | INT | {DType.COMPLEX}, linear=True),
    _cumulative("cumprod", lambda xp, *args: _running(xp, xp.multiply, *args)),
    _cumulative("cummax", lambda xp, *args: _running(xp, xp.maximum, *args), smooth=False),
    _cumulative("cumlogsumexp", lambda xp, *args: _running(xp, xp.logaddexp, *args)),
    Composite(
        "dot",
        [INEXACT | INT] * 2,
        _dot,
        lambda pick, shape: Rest(operands=[(shape[-1], *[pick.size(1, 3)] * pick.between(0, 1))]),
        rank=1,
        shardable=True,
    ),
    Composite(
        "einsum",
        [NUMBER] * 2,
        einsum,
        draw_einsum,
        spelling="jnp.einsum({2}, {0}, {1})",
        shardable=True,
    ),
]
