"""Pooling and convolution."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from transfuzz.ops.meanings.op import Composite, Op, Picker, Rest
from transfuzz.ops.meanings.shaping import padded
from transfuzz.program.types import FLOAT, REAL, Shape, require

Edges = tuple[tuple[int, int], ...]
_FLOOR = -20.0  # stands for the minus infinity of a window that holds only padding


def _windows(x: Any, sizes: Shape, strides: Shape, edges: Edges, base: Shape, dilation: Shape) -> Any:
    """With the elements of each window along new last axes, and zeros for padding."""
    require(x.size and min((*sizes, *strides, *base, *dilation)) > 0, "an empty array or window")
    x = padded(x, tuple((*edge, factor - 1) for edge, factor in zip(edges, base, strict=True)))
    spans = [(size - 1) * factor + 1 for size, factor in zip(sizes, dilation, strict=True)]
    require(len(strides) == x.ndim, "one stride for each axis")
    return sliding_window_view(x, spans)[tuple(slice(None, None, step) for step in (*strides, *dilation))]


def _window_sum(xp: Any, x: Any, *options: Any) -> Any:
    rank = xp.concrete(x).ndim
    return xp.sum(xp.rearrange(lambda v: _windows(v, *options), x), tuple(range(rank, 2 * rank)))


def _window_max(xp: Any, x: Any, *options: Any) -> Any:
    array = xp.concrete(x)
    labels = _windows(xp.labels(array), *options)
    largest = np.append(_FLOOR, array)[labels].max(tuple(range(array.ndim, labels.ndim)))
    return np.maximum(largest, _FLOOR)


def _convolve(
    xp: Any, x: Any, kernel: Any, stride: Shape, edges: Edges, base: Shape, dilation: Shape, groups: int
) -> Any:
    """`x` is examples by features by positions, in one to three dimensions."""
    (examples, features, *_), (outputs, inputs, *widths) = xp.concrete(x).shape, xp.concrete(kernel).shape
    require(groups > 0 and features == inputs * groups and outputs and not outputs % groups, "bad groups")
    require(0 < len(widths) <= 3, "too many dimensions")
    options = (1, 1, *widths), (1, 1, *stride), ((0, 0), (0, 0), *edges), (1, 1, *base), (1, 1, *dilation)
    patches = xp.rearrange(lambda v: _windows(v, *options), x)
    positions = xp.concrete(patches).shape[2 : 2 + len(widths)]
    patches = xp.reshape(patches, (examples, groups, inputs, -1, prod(widths)))
    out = xp.einsum(patches, xp.reshape(kernel, (groups, -1, inputs, prod(widths))), "ngipw,goiw->ngop")
    return xp.reshape(out, (examples, outputs, *positions))


def _draw_axes(pick: Picker, rank: int) -> tuple[Any, ...]:
    """Strides, edges, and the dilations of the array and of the window. Many are left plain together."""

    def setting(plain: Any, *others: Any) -> tuple[Any, ...]:
        chance = pick.one_of([0, 0.6])
        return tuple(pick.one_of(others) if pick.chance(chance) else plain for _ in range(rank))

    return (
        setting(1, 2),
        setting((0, 0), (1, 0), (0, 1), (1, 1), (-1, 0), (0, -1)),
        setting(1, 2),
        setting(1, 2),
    )


def _draw_pooling(pick: Picker, shape: Shape) -> Rest:
    return Rest(
        (tuple(min(size, pick.one_of([1, 1, 2, 3])) for size in shape), *_draw_axes(pick, len(shape)))
    )


def _draw_convolution(pick: Picker, shape: Shape) -> Rest:
    groups = pick.one_of([1, shape[1]]) or 1
    widths = (min(pick.size(1, 2), size, 5) or 1 for size in shape[2:])
    kernel = groups * pick.size(1, 2), shape[1] // groups, *widths
    return Rest((*_draw_axes(pick, len(shape) - 2), groups), [kernel])


_POOLING = "{1}, {2}, {3}, {4}, {5})"

WINDOWS: list[Op] = [
    Composite(
        "window_sum",
        [FLOAT],
        _window_sum,
        _draw_pooling,
        spelling="lax.reduce_window({0}, 0.0, lax.add, " + _POOLING,
        rank=1,
    ),
    # JAX has only some of its derivatives, and rounds those on purpose.
    Composite(
        "window_max",
        [FLOAT],
        _window_max,
        _draw_pooling,
        spelling=f"jnp.maximum(lax.reduce_window({{0}}, -np.inf, lax.max, {_POOLING}, {_FLOOR})",
        rank=1,
        differentiable=False,
    ),
    Composite(
        "convolution",
        [REAL] * 2,
        _convolve,
        _draw_convolution,
        spelling="lax.conv_general_dilated({0}, {1}, {2}, {3}, {4}, {5}, feature_group_count={6})",
        rank=3,
    ),
]
