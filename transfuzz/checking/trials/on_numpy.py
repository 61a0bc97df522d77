"""The primitives that only move numbers or are exactly rounded, so that NumPy gives what XLA would."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from .question import Array


def _ufunc(f: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands, **_: f(*operands)


def _broadcast_in_dim(x: Array, shape: Any, broadcast_dimensions: Any, **_: Any) -> Array:
    sizes = dict(zip(broadcast_dimensions, x.shape))
    in_order = x.transpose(np.argsort(broadcast_dimensions))
    return np.broadcast_to(in_order.reshape([sizes.get(axis, 1) for axis in range(len(shape))]), shape)


def _slice(x: Array, start_indices: Any, limit_indices: Any, strides: Any, **_: Any) -> Array:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _pad(x: Array, value: Array, padding_config: Any, **_: Any) -> Array:
    for axis, (low, high, interior) in enumerate(padding_config):
        places = low + (interior + 1) * np.arange(x.shape[axis])
        size = (places[-1] + 1 if places.size else low) + high
        rows, kept = np.moveaxis(x, axis, 0), (places >= 0) & (places < size)
        padded = np.full((size, *rows.shape[1:]), value)
        padded[places[kept]] = rows[kept]
        x = np.moveaxis(padded, 0, axis)
    return x


def _dot_general(x: Array, y: Array, dimension_numbers: Any, **_: Any) -> Array:
    (summed_x, summed_y), (batch_x, batch_y) = dimension_numbers
    shared = dict(zip([*summed_y, *batch_y], [*summed_x, *batch_x]))
    of_x, of_y = list(range(x.ndim)), [shared.get(axis, x.ndim + axis) for axis in range(y.ndim)]
    free = [axis for axis in of_x + of_y if axis not in shared.values()]
    x, y = (each.astype("float32") if each.dtype.kind == "V" else each for each in (x, y))
    return np.einsum(x, of_x, y, of_y, [*batch_x, *free])


def _iota(shape: Any, dimension: int, **_: Any) -> Array:
    return _broadcast_in_dim(np.arange(shape[dimension]), shape, [dimension])


def _reduction(f: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axes, **_: f(x, tuple(axes))


_UFUNCS: dict[str, Any] = {
    **dict.fromkeys(["convert_element_type", "stop_gradient", "copy", "stage"], lambda x: x),
    "add": np.add,
    "add_any": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "abs": np.abs,
    "square": np.square,
    "floor": np.floor,
    "ceil": np.ceil,
    "is_finite": np.isfinite,
    "max": np.maximum,
    "min": np.minimum,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "real": np.real,
    "imag": np.imag,
    "conj": np.conj,
    "complex": lambda x, y: x + 1j * y,
    "select_n": lambda which, *cases: np.choose(which.astype(int), cases),
}
_REDUCTIONS = {"sum": np.add.reduce, "and": np.bitwise_and.reduce, "or": np.bitwise_or.reduce}
NOT_ON_INTEGERS = {"div"}
ON_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: _ufunc(f) for name, f in _UFUNCS.items()},
    **{f"reduce_{name}": _reduction(f) for name, f in _REDUCTIONS.items()},
    "broadcast_in_dim": _broadcast_in_dim,
    "clamp": lambda low, x, high, **_: np.minimum(np.maximum(low, x), high),
    "concatenate": lambda *xs, dimension, **_: np.concatenate(xs, dimension),
    "dot_general": _dot_general,
    "integer_pow": lambda x, y, **_: x**y,
    "iota": _iota,
    "pad": _pad,
    "reshape": lambda x, new_sizes, dimensions, **_: x.transpose(dimensions or range(x.ndim)).reshape(
        new_sizes
    ),
    "rev": lambda x, dimensions, **_: np.flip(x, dimensions),
    "slice": _slice,
    "split": lambda x, sizes, axis, **_: np.split(x, np.cumsum(sizes)[:-1], axis),
    "squeeze": lambda x, dimensions, **_: np.squeeze(x, dimensions),
    "stack": lambda *xs, axis, **_: np.stack(xs, axis),
    "transpose": lambda x, permutation, **_: x.transpose(permutation),
    "unstack": lambda x, axis, **_: list(np.moveaxis(x, axis, 0)),
}
