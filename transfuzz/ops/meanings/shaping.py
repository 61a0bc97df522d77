"""Ops that move elements about. Each is said of NumPy arrays, and `xp.rearrange` finds its transpose."""

from collections.abc import Callable
from math import gcd, prod
from typing import Any

import numpy as np

from transfuzz.ops.meanings.op import Composite, Function, Op, Picker, Rest, along, an_axis, resized
from transfuzz.program.types import ANY, BOOL, NUMBER, Shape, require

Padding = tuple[tuple[int, int, int], ...]  # for each axis: before, after, and between the elements


def _moving(name: str, move: Function, draw: Callable[[Picker, Shape], Rest], **traits: Any) -> Composite:
    def meaning(xp: Any, x: Any, *options: Any) -> Any:
        return xp.rearrange(lambda v: move(v, *options), x)

    return Composite(name, [ANY], meaning, draw, **{"linear": True, "converts": False, "rank": 1, **traits})


def padded(x: Any, padding: Padding) -> Any:
    """With zeros. Negative padding crops."""
    require(len(padding) == x.ndim, "one padding for each axis")
    for axis, (before, after, between) in enumerate(padding):
        places = before + np.arange(x.shape[axis]) * (between + 1)
        size = before + after + x.shape[axis] + max(x.shape[axis] - 1, 0) * between
        require(size >= 0 and between >= 0, "more is cropped than there is")
        kept = (places >= 0) & (places < size)
        whole = np.zeros(resized(x.shape, axis, size), x.dtype)
        whole[along(axis, places[kept])] = x[along(axis, kept)]
        x = whole
    return x


def draw_padding(pick: Picker, shape: Shape) -> Padding:
    def edge() -> int:
        return pick.one_of([0, 0, 0, 1, 1, 2, -1, -1])

    return tuple((edge(), edge(), pick.one_of([0, 0, 1])) if pick.chance(0.7) else (0, 0, 0) for _ in shape)


def _pad(xp: Any, x: Any, value: Any, padding: Padding) -> Any:
    require(not np.ndim(xp.concrete(value)), "it pads with a scalar")
    return xp.rearrange(lambda v, fill: np.where(labels := padded(v, padding), labels, fill), x, value)


def _split(x: Any, axis: int, part: int) -> Any:
    require(x.shape[axis], "there is nothing to split")
    return np.split(x, [1], axis)[part]


def _tril(x: Any, diagonal: int) -> Any:
    require(x.ndim > 1, "only NumPy takes a vector for a matrix")
    return np.tril(x, diagonal)


def _draw_reshape(pick: Picker, shape: Shape) -> Rest:
    at = pick.between(0, len(shape))
    merged = (prod(shape[:at]), prod(shape[at:]))
    shapes = [(prod(shape),), merged, shape[::-1], (*shape[:at], 1, *shape[at:])]
    if at < len(shape):  # an axis is split, or joined to the next
        factor = gcd(shape[at], pick.size(2, 2)) or 1
        shapes += [resized(shape, at, factor, shape[at] // factor)]
        shapes += [(*shape[:at], prod(shape[at : at + 2]), *shape[at + 2 :])]
    return Rest(shape=pick.one_of(shapes))


def _draw_broadcast(pick: Picker, shape: Shape) -> Rest:
    wider = (pick.size(2, 3) if size == 1 else size for size in shape)
    return Rest(shape=(*[pick.size(1, 3)] * pick.between(0, 1), *wider))


def _draw_concatenate(pick: Picker, shape: Shape) -> Rest:
    axis = an_axis(pick, shape)
    return Rest((axis,), [resized(shape, axis, pick.one_of([shape[axis], 1, pick.size(2, 2)]))])


def draw_span(pick: Picker, shape: Shape) -> tuple[Any, ...]:
    """An axis, and a slice of it."""
    ends = pick.one_of([(1, None), (None, -1), (None, None), (1, -1), (None, 2), (2, None)])
    return an_axis(pick, shape), *ends, pick.one_of([None, None, None, 2, -1])


BASIC: list[Op] = [
    _moving("broadcast_to", np.broadcast_to, _draw_broadcast, converts=True, rank=0, shardable=True),
    _moving(
        "transpose",
        np.transpose,
        lambda pick, shape: Rest((tuple(pick.shuffled(range(len(shape)))),)),
        converts=True,
        rank=0,
    ),
]

SHAPING: list[Op] = [
    _moving("reshape", np.reshape, _draw_reshape, rank=0, shardable=True),
    _moving("expand_dims", np.expand_dims, lambda pick, shape: Rest((pick.between(0, len(shape)),)), rank=0),
    _moving("squeeze", np.squeeze, lambda pick, shape: Rest()),
    _moving("flip", np.flip, lambda pick, shape: Rest((an_axis(pick, shape),))),
    _moving("roll", np.roll, lambda pick, shape: Rest((pick.between(-2, 3), an_axis(pick, shape)))),
    _moving("repeat", np.repeat, lambda pick, shape: Rest((2, an_axis(pick, shape))), shardable=True),
    _moving("tile", np.tile, lambda pick, shape: Rest((2,))),
    _moving(
        "tril",
        _tril,
        lambda pick, shape: Rest((pick.between(-1, 1),)),
        rank=2,
    ),
    _moving("diagonal", np.diagonal, lambda pick, shape: Rest((pick.between(-1, 1),)), rank=2),
    _moving(
        "slice",
        lambda x, axis, *span: x[along(axis, slice(*span))],
        lambda pick, shape: Rest(draw_span(pick, shape)),
        spelling="jnp.asarray({0})[{at}{2}:{3}:{4}]",
    ),
    _moving(
        "split",
        _split,
        lambda pick, shape: Rest((an_axis(pick, shape), pick.between(0, 1))),
        spelling="jnp.split({0}, [1], {1})[{2}]",
    ),
    _moving(
        "extend",
        lambda x, mode: np.pad(x, 1, mode),
        lambda pick, shape: Rest((pick.one_of(["edge", "wrap", "reflect", "symmetric"]),)),
        spelling="jnp.pad({0}, 1, {1})",
    ),
    Composite(
        "pad",
        [NUMBER] * 2,
        _pad,
        lambda pick, shape: Rest((draw_padding(pick, shape),), [()]),
        spelling="lax.pad({0}, {1}, {2})",
        rank=1,
    ),
    Composite(
        "concatenate",
        [ANY] * 2,
        lambda xp, x, y, axis: xp.rearrange(lambda *both: np.concatenate(both, axis), x, y),
        _draw_concatenate,
        spelling="jnp.concatenate([{0}, {1}], {2})",
        rank=1,
    ),
    Composite(
        "where",
        [ANY, ANY, BOOL],
        lambda xp, x, y, mask: xp.rearrange(lambda a, b: np.where(xp.concrete(mask), a, b), x, y),
        lambda pick, shape: Rest(operands=[pick.one_of([shape, ()]), pick.one_of([shape, shape[1:]])]),
        spelling="jnp.where({2}, {0}, {1})",
    ),
]
