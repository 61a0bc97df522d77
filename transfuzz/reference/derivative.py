"""The outermost derivative of a context, by finite differences of all that is inside it.

So a second derivative rests on JAX's own first one, which another context holds against the plain call.
"""

from __future__ import annotations

import contextlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_flatten, tree_leaves, tree_map

from ..calls import text
from ..calls.context import Context
from . import differences
from .compare import Array, largest
from .jaxprs import equations
from .leaves import is_float, numbers
from .probes import floats
from .subject import Subject, coarsest


class Derivative:
    """It sees the function as one from a vector to a vector: `point` holds all floats of the arguments.

    For `grad`, the function is its loss. With `holds_stopped`, what `stop_gradient` is given stays as it is
    at the point.
    """

    def __init__(self, subject: Subject, context: Context, *, holds_stopped: bool = False) -> None:
        self._narrow, self._context, self._holds_stopped = subject, context, holds_stopped
        self._subject = subject.widened
        self._leaves, self._structure = tree_flatten(list(self._subject.values.values()))
        self.point = _flat(floats(self._leaves))
        layer = context.layers[0]
        self._loss = self._subject.execute("").get(subject.facts.loss) if layer.kind == "grad" else None
        self.inputs: list[Array] = []  # for each leaf that is differentiated, the place of each element
        start = 0
        for name, value in subject.values.items():
            for leaf in floats(value):
                self.inputs += [start + np.arange(leaf.size).reshape(leaf.shape)] * (name in layer.chosen)
                start += leaf.size

    @cached_property
    def magnitude(self) -> float:
        """Of the function's values."""
        return self._f(self.point)[1]

    @cached_property
    def stop_gradient(self) -> Any:
        """The primitive, if the function has it."""
        with contextlib.suppress(Exception):  # it cannot be traced, so it is taken to have it
            found = (each.primitive for each in equations(self._narrow.trace(Context()).jaxpr))
            return next((each for each in found if each.name == "stop_gradient"), None)
        return jax.lax.stop_gradient_p

    def direction(self, tangents: Sequence[Any]) -> Array:
        """From one for each of the `inputs`."""
        vector = np.zeros_like(self.point)
        for places, tangent in zip(self.inputs, tangents):
            vector[places] = numbers(tangent)
        return vector

    def tangents(self) -> Array:
        """The direction of the context's `jvp`."""
        code = f"result = {text.tangents(self._context.layers[0], self._narrow.facts)}"
        return self.direction(tree_leaves(self._narrow.execute(code)["result"]))

    def unit(self, place: int, length: complex = 1) -> Array:
        vector = np.zeros_like(self.point)
        vector[place] = length
        return vector

    def roughly(self, direction: Array) -> Array:
        """With one step, and no error. That is enough to confirm most derivatives."""
        step = differences.usual_step(self.point, direction, self._eps)
        with contextlib.suppress(Exception):
            return differences.central(self._f, self.point, direction, step)
        return self._f(self.point)[0] * np.nan

    def along(self, direction: Array) -> tuple[Array, Array]:
        """The slopes, and how far each may be off, given their error and the point's conditioning."""
        value, doubt, step = differences.estimate(self._f, self.point, direction, self._eps)
        if not np.isfinite(doubt).any():
            return value, doubt
        exact, spread = differences.central(self._f, self.point, direction, step), np.zeros(value.shape)
        for other in self._subject.nudged():
            with contextlib.suppress(Exception):  # the function may refuse arguments that are a little off
                nearby = _flat(floats(list(other.values.values())))
                spread = np.maximum(
                    spread, np.abs(differences.central(self._f, nearby, direction, step) - exact)
                )
        # Rounding makes the differences themselves vary, and that is in their error already.
        total = doubt + self._narrow.tolerance.conditioning * np.maximum(spread - doubt / 5, 0)
        return value, np.where(np.isnan(total), np.inf, total)

    def is_at_a_border(self) -> bool:
        """Whether its domain ends at an element that is 0, and it has a finite slope from the inside."""
        zeros = np.zeros_like(self.point)
        for places in self.inputs:
            zeros[places] = self.point[places] == 0
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            step, middle = self._eps**0.3, self._f(self.point)[0]
            far, near, outside = (
                (self._f(self.point + k * zeros)[0] - middle) / k for k in (step, step / 16, -step)
            )
            return not np.isfinite(outside).all() and bool(np.allclose(far, near, rtol=0.05, atol=0))
        return False

    def _f(self, vector: Array) -> tuple[Array, float]:
        leaves, start = list(self._leaves), 0
        for i, leaf in self._floats:
            part = vector[start : (start := start + leaf.size)].reshape(leaf.shape)
            leaves[i] = np.asarray(part if leaf.dtype.kind == "c" else part.real, leaf.dtype)
        with self._subject.precision():
            outputs = [numbers(each) for each in floats(self._inner(*leaves))]
        size = max(map(largest, outputs), default=0)
        if self._loss is None:
            return _flat(outputs), size
        total = np.asarray(self._loss(outputs))
        return total.reshape(1), max(largest(total), float(np.linalg.norm(_flat(outputs))))

    @cached_property
    def _floats(self) -> list[tuple[int, Any]]:
        return [(i, leaf) for i, leaf in enumerate(self._leaves) if is_float(leaf)]

    @cached_property
    def _inner(self) -> Callable[..., Any]:
        if self._subject.is_traced and not self._holds_stopped:
            with contextlib.suppress(Exception):
                return self._subject.trace(self._context.inner)
        holder = _Holder(self.stop_gradient) if self._holds_stopped else None

        def call(context: Context, *leaves: Any) -> Any:
            arguments = tree_map(
                lambda x: jnp.asarray(x) if is_float(x) else x, self._structure.unflatten(leaves)
            )
            with holder.holding() if holder else contextlib.nullcontext():
                return self._subject.function(context)(*arguments)

        for context in (Context(), self._context.inner) if holder else ():
            call(context, *self._leaves)
        return partial(call, self._context.inner)

    @cached_property
    def _eps(self) -> float:
        with self._subject.precision(), contextlib.suppress(Exception):
            return self._subject.trace(self._context.inner).eps
        with self._subject.precision():
            return coarsest([self._leaves, self._inner(*self._leaves)])


class _Holder:
    """Makes `stop_gradient` give what it was given at the point. Without `jit`, it meets each value in turn.

    The first run is of the plain call, and tells the lines whose `stop_gradient` is meant: one in a
    derivative rule only spoils the next derivative. The second run is at the point.
    """

    def __init__(self, primitive: Any) -> None:
        self._primitive, self._runs = primitive, 0
        self._lines: set[object] = {None}
        self._values: list[Any] = []

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        original, held = self._primitive.impl, iter(self._values)

        def impl(x: Any) -> Any:
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
            # The outermost, since JAX's derivative rule for it calls it again.
            caller = [None, *(each.f_back for each in frames if each.f_code.co_name == "stop_gradient")][-1]
            line = caller and (caller.f_code, caller.f_lineno)
            if self._runs == 0:
                self._lines.add(line)
            elif self._runs == 1 and line in self._lines:
                self._values.append(x)
            return next(held) if self._runs > 1 and line in self._lines else x

        self._primitive.impl = impl
        try:
            with jax.disable_jit():
                yield
        finally:
            self._primitive.impl, self._runs = original, self._runs + 1


def _flat(leaves: Sequence[Any]) -> Array:
    return np.concatenate([np.zeros(0), *(numbers(leaf).ravel() for leaf in leaves)])
