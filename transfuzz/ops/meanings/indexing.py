"""Gathers and scatters, in the modes that say what an index out of range does."""

from typing import Any

import numpy as np

from transfuzz.ops.meanings.op import Composite, Op, Picker, Rest, along, an_axis, resized
from transfuzz.ops.meanings.shaping import draw_span
from transfuzz.program.types import INT, NUMBER, Shape, require

_MODES = "jax.lax.GatherScatterMode"


def _length(xp: Any, x: Any, axis: int) -> int:
    array = xp.concrete(x)
    require(array.size, "there is nothing to index")
    return int(array.shape[axis])


def from_start(xp: Any, index: Any, length: Any) -> Any:
    return np.where(xp.concrete(index) < 0, xp.concrete(index) + length, xp.concrete(index))


def _window(xp: Any, x: Any, start: Any, size: int, axis: int) -> tuple[Any, ...]:
    length = _length(xp, x, axis)
    require(0 < size <= length and not xp.concrete(start).ndim, "the window does not fit")
    first = int(np.clip(from_start(xp, start, length), 0, length - size))
    return along(axis, slice(first, first + size))


def indexed(xp: Any, x: Any, index: Any, axis: int, mode: str) -> Any:
    """Takes from an array of labels, with 0 for what is dropped."""
    length = _length(xp, x, axis)
    places = from_start(xp, index, length)
    if mode != "clip":
        places = np.where((places >= 0) & (places < length), places, length)
    else:
        places = np.clip(places, 0, length - 1)
    return lambda v: np.take(np.insert(v, length, 0, axis), places, axis)


def set_at(xp: Any, x: Any, update: Any, take: Any) -> Any:
    """`take` has to name no element twice."""

    def move(labels: Any, new: Any) -> Any:
        targets = take(labels)
        require(np.shape(targets) == new.shape, "the update has another shape")
        table = np.arange(labels.size + 1)
        table[targets] = new
        return table[labels]

    return xp.rearrange(move, x, update)


def add_at(xp: Any, x: Any, update: Any, take: Any) -> Any:
    shape = xp.concrete(x).shape
    targets = np.asarray(take(xp.labels(x)))
    require(targets.shape == xp.concrete(update).shape, "the update has another shape")
    return xp.add(x, xp.spread(update, targets, shape))


def _dynamic_update(xp: Any, x: Any, update: Any, start: Any, axis: int) -> Any:
    key = _window(xp, x, start, xp.concrete(update).shape[axis], axis)
    return set_at(xp, x, update, lambda v: v[key])


def _set_row(xp: Any, x: Any, update: Any, index: Any, axis: int, mode: str) -> Any:
    require(not xp.concrete(index).ndim, "JAX does not say which of two updates of one element wins")
    return set_at(xp, x, update, indexed(xp, x, index, axis, mode))


def _take(xp: Any, x: Any, index: Any, axis: int, mode: Any) -> Any:
    _length(xp, x, axis)
    return xp.rearrange(lambda v: np.take(v, xp.concrete(index), axis, mode=mode), x)


def _draw_window(pick: Picker, shape: Shape) -> tuple[int, int]:
    axis = an_axis(pick, shape)
    return axis, max(1, pick.one_of([1, pick.size(2, 2), shape[axis] - 1, shape[axis] // 2]))


def _draw_dynamic_slice(pick: Picker, shape: Shape) -> Rest:
    return Rest(_draw_window(pick, shape), [()])


def _draw_dynamic_update(pick: Picker, shape: Shape) -> Rest:
    axis, size = _draw_window(pick, shape)
    return Rest((axis,), [resized(shape, axis, size), ()])


def _draw_index(pick: Picker) -> Shape:
    return pick.one_of([(), (2,), (pick.size(3, 3),), (2, 2)])


def draw_scatter(pick: Picker, shape: Shape, index: Shape) -> Rest:
    axis = an_axis(pick, shape)
    return Rest((axis, pick.one_of(["drop", "clip"])), [resized(shape, axis, *index), index])


def _draw_slice_update(pick: Picker, shape: Shape) -> Rest:
    axis, *span = draw_span(pick, shape)
    return Rest((axis, *span), [resized(shape, axis, len(range(shape[axis])[slice(*span)]))])


INDEXING: list[Op] = [
    Composite(
        "dynamic_slice",
        [NUMBER, INT],
        lambda xp, x, start, axis, size: xp.rearrange(lambda v: v[_window(xp, x, start, size, axis)], x),
        _draw_dynamic_slice,
        spelling="lax.dynamic_slice_in_dim({0}, {1}, {3}, {2})",
        rank=1,
        linear=True,
    ),
    Composite(
        "dynamic_update_slice",
        [NUMBER, NUMBER, INT],
        _dynamic_update,
        _draw_dynamic_update,
        spelling="lax.dynamic_update_slice_in_dim({0}, {1}, {2}, {3})",
        rank=1,
    ),
    Composite(
        "take",
        [NUMBER, INT],
        _take,
        lambda pick, shape: Rest((an_axis(pick, shape), pick.one_of(["clip", "wrap"])), [_draw_index(pick)]),
        spelling="jnp.take({0}, {1}, {2}, mode={3})",
        also_needs=_MODES,
        rank=1,
    ),
    Composite(
        "gather",
        [NUMBER, INT],
        lambda xp, x, index, axis, mode: xp.rearrange(indexed(xp, x, index, axis, mode), x),
        lambda pick, shape: Rest((an_axis(pick, shape), pick.one_of(["clip", "fill"])), [_draw_index(pick)]),
        spelling="jnp.asarray({0}).at[{at}jnp.asarray({1})].get(mode={3}, fill_value=0)",
        shardable=True,
        also_needs=_MODES,
        rank=1,
    ),
    Composite(
        "scatter",
        [NUMBER, NUMBER, INT],
        _set_row,
        lambda pick, shape: draw_scatter(pick, shape, ()),
        spelling="jnp.asarray({0}).at[{at}jnp.asarray({2})].set({1}, mode={4})",
        shardable=True,
        also_needs=_MODES,
        rank=1,
    ),
    Composite(
        "scatter_add",
        [NUMBER, NUMBER, INT],
        lambda xp, x, update, index, axis, mode: add_at(xp, x, update, indexed(xp, x, index, axis, mode)),
        lambda pick, shape: draw_scatter(pick, shape, _draw_index(pick)),
        spelling="jnp.asarray({0}).at[{at}jnp.asarray({2})].add({1}, mode={4})",
        shardable=True,
        also_needs=_MODES,
        rank=1,
    ),
    Composite(
        "set_slice",
        [NUMBER] * 2,
        lambda xp, x, update, axis, *span: set_at(xp, x, update, lambda v: v[along(axis, slice(*span))]),
        _draw_slice_update,
        spelling="jnp.asarray({0}).at[{at}{3}:{4}:{5}].set({1})",
        rank=1,
    ),
    Composite(
        "add_to_slice",
        [NUMBER] * 2,
        lambda xp, x, update, axis, *span: add_at(xp, x, update, lambda v: v[along(axis, slice(*span))]),
        _draw_slice_update,
        spelling="jnp.asarray({0}).at[{at}{3}:{4}:{5}].add({1})",
        rank=1,
    ),
]
