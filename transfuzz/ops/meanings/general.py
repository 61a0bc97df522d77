"""The general forms of XLA's operations: over all axes at once, and in every dtype."""

from collections.abc import Callable
from typing import Any

import numpy as np

from transfuzz.ops.meanings.indexing import add_at, draw_scatter, from_start, indexed, set_at
from transfuzz.ops.meanings.op import (
    Composite,
    Elementwise,
    Function,
    Op,
    Picker,
    Rest,
    along,
    an_axis,
    resized,
)
from transfuzz.ops.meanings.reductions import draw_einsum, einsum
from transfuzz.program.types import ANY, BOOL, HALVES, INT, INTEGER, NUMBER, REAL, DType, Shape, require

_ORDERED = REAL | INTEGER
_PAIR = "jnp.asarray({0}).at[{at}jnp.asarray({%d}), ..., jnp.asarray({%d})]"
_STEPWISE: dict[str, Any] = {"differentiable": False, "smooth": False}


def _part(pick: Picker, size: int) -> int:
    return max(1, min(size, pick.one_of([size, size, size - 1, size // 2, 1, pick.size(1, 3)])))


def _draw_block(pick: Picker, shape: Shape) -> Rest:
    sizes = [_part(pick, size) for size in shape]
    starts = [pick.one_of([0, n - m, pick.between(0, n - m)]) for n, m in zip(shape, sizes, strict=True)]
    strides = (pick.one_of([1, 1, 1, 1, 2, 3]) for _ in shape)
    return Rest((tuple(starts), tuple(np.add(starts, sizes).tolist()), tuple(strides)))


def _block(xp: Any, x: Any, *bounds: Shape) -> Any:
    spans = list(zip(*bounds, xp.concrete(x).shape, strict=True))
    require(all(0 <= start <= stop <= n and step > 0 for start, stop, step, n in spans), "it does not fit")
    return xp.index(x, tuple(slice(*span[:3]) for span in spans))


def _window(xp: Any, x: Any, starts: Any, sizes: Shape) -> tuple[slice, ...]:
    shape = np.array(xp.concrete(x).shape)
    require(xp.concrete(starts).shape == shape.shape == (len(sizes),), "one start and size for each axis")
    require(all(0 < size <= most for size, most in zip(sizes, shape, strict=True)), "it does not fit")
    first = np.clip(from_start(xp, starts, shape), 0, shape - sizes)
    return tuple(map(slice, first, first + sizes))


def _update_block(xp: Any, x: Any, update: Any, starts: Any) -> Any:
    key = _window(xp, x, starts, xp.concrete(update).shape)
    return set_at(xp, x, update, lambda v: v[key])


def _move_within(xp: Any, x: Any, axis: int, to: int, to_end: int, start: int, end: int) -> Any:
    part = xp.index(x, along(axis, slice(start, end)))
    return set_at(xp, x, part, lambda v: v[along(axis, slice(to, to_end))])


def _draw_move(pick: Picker, shape: Shape) -> Rest:
    axis = an_axis(pick, shape)
    size = _part(pick, shape[axis] - 1)
    to, start = (pick.between(0, max(shape[axis] - size, 0)) for _ in range(2))
    return Rest((axis, to, to + size, start, start + size))


def _parts(pick: Picker, shape: Shape) -> Shape:
    return tuple(_part(pick, size) for size in shape)


def _clipped(xp: Any, index: Any, length: int) -> Any:
    require(length, "there is nothing to index")
    return np.clip(from_start(xp, index, length), 0, length - 1)


def _at_pairs(xp: Any, x: Any, first: Any, last: Any, axis: int) -> Function:
    shape = xp.concrete(x).shape
    require(axis < len(shape) - 2, "an axis lies between the two")
    key = *along(axis, _clipped(xp, first, shape[axis])), ..., _clipped(xp, last, shape[-1])
    return lambda v: v[key]


def _draw_pairs(pick: Picker, shape: Shape, *, updates: bool = False) -> Rest:
    axis, index = pick.between(0, len(shape) - 3), (pick.size(1, 3),)
    update = *index, *shape[:axis], *shape[axis + 1 : -1]
    return Rest((axis,), [*[update] * updates, index, index])


def _take_along(xp: Any, x: Any, index: Any, axis: int) -> Any:
    places = _clipped(xp, index, xp.concrete(x).shape[axis])
    return xp.rearrange(lambda v: np.take_along_axis(v, places, axis), x)


def _draw_take_along(pick: Picker, shape: Shape) -> Rest:
    axis = an_axis(pick, shape)
    return Rest((axis,), [resized(shape, axis, _part(pick, shape[axis]))])


def _scatter_extreme(kind: str, combine: Any) -> Composite:
    def meaning(xp: Any, x: Any, update: Any, index: Any, axis: int, mode: str) -> Any:
        array, targets = xp.concrete(x), indexed(xp, x, index, axis, mode)(xp.labels(x))
        require(targets.shape == xp.concrete(update).shape, "the update has another shape")
        combine.at(flat := np.append(array.flat[0], array), targets, xp.concrete(update))
        return flat[1:].reshape(array.shape)

    return Composite(
        f"scatter_{kind}",
        [_ORDERED, _ORDERED, INT],
        meaning,
        lambda pick, shape: draw_scatter(pick, shape, (pick.size(1, 3),)),
        spelling=f"jnp.asarray({{0}}).at[{{at}}jnp.asarray({{2}})].{kind}({{1}}, mode={{4}})",
        rank=1,
        **_STEPWISE,
    )


def _draw_axes(pick: Picker, shape: Shape) -> Rest:
    axes = {an_axis(pick, shape) for _ in range(pick.one_of([1, 1, 2, 3]))}
    return Rest((tuple(sorted(axes)), pick.chance(0.3)))


def _sum_over(xp: Any, x: Any, axes: Shape, keeps: bool) -> Any:
    return xp.expand_dims(xp.total(x, axes), axes) if keeps else xp.total(x, axes)


def _extreme_over(kind: str) -> Composite:
    return Composite(
        f"{kind}_over",
        [_ORDERED | BOOL],
        lambda xp, x, axes, keeps: getattr(np, kind)(xp.concrete(x), axes, keepdims=keeps),
        _draw_axes,
        spelling=f"jnp.{kind}({{0}}, {{1}}, keepdims={{2}})",
        rank=1,
        **_STEPWISE,
    )


def _top_k(xp: Any, x: Any, k: int) -> Any:
    require(0 < k <= xp.concrete(x).shape[-1], "there are not so many")
    return np.sort(xp.concrete(x))[..., : -k - 1 : -1]


def _iota(xp: Any, x: Any, axis: int) -> Any:
    like = xp.concrete(x)
    return xp.add(np.zeros_like(like), np.indices(like.shape, like.dtype, sparse=True)[axis])


def _draw_new_axis(pick: Picker, shape: Shape) -> Rest:
    axis = pick.between(0, len(shape))
    kept = tuple(i for i in range(len(shape) + 1) if i != axis)
    return Rest((kept,), shape=(*shape[:axis], pick.size(1, 3), *shape[axis:]))


def _broadcast_in_dim(xp: Any, x: Any, shape: Shape, kept: Shape) -> Any:
    require(list(kept) == sorted(kept) and len(kept) == xp.concrete(x).ndim, "one place for each axis")
    return xp.broadcast_to(xp.expand_dims(x, [i for i in range(len(shape)) if i not in kept]), shape)


def _by_a_number(name: str, meaning: Callable[[Any, Any, Any], Any], *numbers: int) -> Composite:
    def of_integers(xp: Any, x: Any, number: int) -> Any:
        require(0 < number < 8, "JAX and NumPy may disagree on this number")
        return meaning(xp, xp.concrete(x), xp.concrete(x).dtype.type(number))

    return Composite(name, [INTEGER], of_integers, lambda pick, shape: Rest((pick.one_of(numbers),)))


def _widening(name: str, takes: frozenset[DType], gives: DType, cast: str) -> Composite:
    return Composite(
        name,
        [takes] * 2,
        lambda xp, x, y, subscripts: einsum(xp, getattr(xp, cast)(x), getattr(xp, cast)(y), subscripts),
        draw_einsum,
        spelling="jnp.einsum({2}, {0}, {1}, preferred_element_type={dtype})",
        also_needs="jax.numpy.einsum(preferred_element_type)",
        gives=gives,
    )


def _comparison(name: str, spelling: str) -> Elementwise:
    return Elementwise(
        name,
        [_ORDERED] * 2,
        getattr(np, spelling),
        spelling=f"jnp.{spelling}({{0}}, {{1}})",
        gives=DType.BOOL,
        edge=np.subtract,
        smooth=False,
    )


GENERAL: list[Op] = [
    Composite(
        "block", [ANY], _block, _draw_block, spelling="lax.slice({0}, {1}, {2}, {3})", rank=1, linear=True
    ),
    Composite(
        "dynamic_block",
        [ANY, INT],
        lambda xp, x, starts, sizes: xp.index(x, _window(xp, x, starts, sizes)),
        lambda pick, shape: Rest((_parts(pick, shape),), [(len(shape),)]),
        spelling="lax.dynamic_slice({0}, {1}, {2})",
        rank=1,
    ),
    Composite(
        "update_block",
        [NUMBER, NUMBER, INT],
        _update_block,
        lambda pick, shape: Rest(operands=[_parts(pick, shape), (len(shape),)]),
        spelling="lax.dynamic_update_slice({0}, {1}, {2})",
        rank=1,
    ),
    Composite(
        "move_within",
        [NUMBER],
        _move_within,
        _draw_move,
        spelling="(lambda v: v.at[{at}{2}:{3}].set(v[{at}{4}:{5}]))(jnp.asarray({0}))",
        rank=1,
    ),
    Composite(
        "roll_by",
        [ANY, INT],
        lambda xp, x, shift, axis: xp.roll(x, int(xp.concrete(shift)), axis),
        lambda pick, shape: Rest((an_axis(pick, shape),), [()]),
        spelling="jnp.roll({0}, {1}, {2})",
        rank=1,
    ),
    Composite(
        "gather_pairs",
        [NUMBER, INT, INT],
        lambda xp, x, *rest: xp.rearrange(_at_pairs(xp, x, *rest), x),
        _draw_pairs,
        spelling=_PAIR % (1, 2) + '.get(mode="clip")',
        rank=3,
    ),
    Composite(
        "add_at_pairs",
        [NUMBER, NUMBER, INT, INT],
        lambda xp, x, update, *rest: add_at(xp, x, update, _at_pairs(xp, x, *rest)),
        lambda pick, shape: _draw_pairs(pick, shape, updates=True),
        spelling=_PAIR % (2, 3) + '.add({1}, mode="clip")',
        rank=3,
    ),
    Composite(
        "take_along",
        [NUMBER, INT],
        _take_along,
        _draw_take_along,
        spelling='jnp.take_along_axis({0}, {1}, {2}, mode="clip")',
        also_needs="jax.numpy.take_along_axis(mode)",
        rank=1,
    ),
    _scatter_extreme("max", np.maximum),
    _scatter_extreme("min", np.minimum),
    Composite(
        "sum_over",
        [NUMBER],
        _sum_over,
        _draw_axes,
        spelling="jnp.sum({0}, {1}, {dtype}, keepdims={2})",
        rank=1,
    ),
    _extreme_over("max"),
    _extreme_over("min"),
    Composite(
        "top_k",
        [_ORDERED],
        _top_k,
        lambda pick, shape: Rest((_part(pick, shape[-1]),)),
        spelling="lax.top_k({0}, {1})[0]",
        rank=1,
        **_STEPWISE,
    ),
    Composite(
        "iota",
        [REAL | INT],
        _iota,
        lambda pick, shape: Rest((an_axis(pick, shape),)),
        spelling="lax.broadcasted_iota({dtype}, {shape}, {1})",
        rank=1,
        **_STEPWISE,
    ),
    Composite(
        "new_axis", [ANY], _broadcast_in_dim, _draw_new_axis, spelling="lax.broadcast_in_dim({0}, {1}, {2})"
    ),
    Composite(
        "stack_two",
        [ANY] * 2,
        lambda xp, x, y, axis: xp.stack([x, y], axis),
        lambda pick, shape: Rest((pick.between(0, len(shape)),), [shape]),
        spelling="jnp.stack([{0}, {1}], {2})",
    ),
    _widening("einsum_in_float", HALVES, DType.FLOAT, "as_float"),
    _widening("einsum_in_int", frozenset({DType.INT8, DType.INT16}), DType.INT, "as_int"),
    Composite(
        "clamp",
        [_ORDERED],
        lambda xp, x, low, high: np.clip(array := xp.concrete(x), *np.array([low, high], array.dtype)),
        lambda pick, shape: Rest((pick.between(0, 1), pick.between(2, 6))),
        spelling="lax.clamp(np.array({1}, {dtype}), {0}, np.array({2}, {dtype}))",
        **_STEPWISE,
    ),
    _by_a_number("floor_divide", lambda xp, x, n: x // n, 2, 3, 4, 7),
    _by_a_number("remainder", lambda xp, x, n: x % n, 2, 3, 4, 7),
    _by_a_number("left_shift", lambda xp, x, n: xp.multiply(x, x.dtype.type(1) << n), 1, 2, 5),
    _by_a_number("right_shift", lambda xp, x, n: x >> n, 1, 2, 5),
    _comparison("is_below", "less"),
    _comparison("is_equal", "equal"),
    Elementwise("lesser", [_ORDERED] * 2, np.minimum, spelling="jnp.minimum({0}, {1})", **_STEPWISE),
    Elementwise("bitwise_or", [INTEGER | BOOL] * 2, np.bitwise_or),
]
