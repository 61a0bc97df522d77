"""The model's `jnp`: the op table, differentiable, and watchful of large numbers and of edges."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from types import SimpleNamespace
from typing import Any

import numpy as np

from transfuzz.model.autodiff import Function, Level, Tracer, concrete, is_inexact, top_level, zeros_like
from transfuzz.ops.meanings.op import Elementwise
from transfuzz.ops.meanings.plain import Plain

# Beyond this, float32 keeps too few digits after the point, and an ODE solver may never finish.
LARGEST = 1e4
# A sum that is taken term by term can lose this many roundings for each of them.
_LOSS_PER_TERM = 0.01


class TooLarge(Exception):
    """The program's numbers are too large for its results to be compared."""


class InfiniteSlope(TooLarge):
    """Where nothing is perturbed. If JAX makes that zero tangent real, the derivative is NaN, and it may."""


def _wide(dtype: Any) -> Any:
    return float if dtype == np.float16 else dtype


class Arrays(Plain):
    array, bfloat16 = staticmethod(np.array), float

    def __init__(
        self,
        noise: float,
        seed: int,
        fills_zeros: bool = False,
        steps: int = 1,
    ) -> None:
        self.is_approximate = False
        self.calls = SimpleNamespace(value=())  # what callbacks have recorded
        self.cells: list[Any] = [self.calls]  # what has a `value` that statements can change
        self.maps: list[int] = []  # for each named map that is running, the height of the levels outside it
        self._steps = steps
        self.margin = float("inf")
        self._fills_zeros = fills_zeros
        self._order = 0  # of the derivatives that are being taken
        self._noise = noise
        self._rng = np.random.default_rng(seed)

    @property
    def zeros_filled_to_order(self) -> int:
        """Up to which order JAX may take derivatives here of what nothing perturbs."""
        return self._order if self._fills_zeros else 0

    def record(self, x: Any) -> None:
        self.calls.value += (float(self.sum(concrete(x))),)

    def rounded(self, x: Any) -> np.ndarray[Any, Any]:
        return np.asarray(self._compute(lambda v: v, x))

    def measured(self, value: Any, error: Any) -> Any:
        """A tolerance is a hundred times the noise, so this makes it a few times the `error`."""
        noise = self._rng.choice([-1, 1], np.shape(value)) * error / 50 if self._noise else 0
        return self._compute(lambda v: v, value + noise)

    def steps(self) -> int:
        """How many a solver is to take between two points. The result is then only approximate."""
        self.is_approximate = True
        return self._steps

    @contextmanager
    def differentiating(self) -> Iterator[None]:
        self._order += 1
        try:
            yield
        finally:
            self._order -= 1

    def zeros(self, shape: Any, dtype: Any = float) -> Any:
        return np.zeros(shape, _wide(dtype))

    def ones(self, shape: Any, dtype: Any = float) -> Any:
        return np.ones(shape, _wide(dtype))

    def ones_like(self, x: Any) -> Any:
        return np.ones_like(concrete(x))

    def concrete(self, x: Any) -> np.ndarray[Any, Any]:
        return concrete(x)

    def near_jump(self, distances: Any) -> None:
        if is_inexact(distances):
            self.margin = min(self.margin, float(np.abs(distances).min(initial=np.inf)))

    def near_kink(self, x: Any, distances: Any) -> None:
        if isinstance(x, Tracer):
            self.near_jump(distances)

    def at_most(self, limit: int, rounds: int) -> None:
        if rounds > limit:
            raise TooLarge(f"a count exceeds {limit}")

    def accumulated(self, x: Any, terms: int) -> Any:
        if not self._noise or terms * _LOSS_PER_TERM < 1 or not is_inexact(x):
            return x
        return self.multiply(x, 1 + self._noise * terms * _LOSS_PER_TERM * self._rng.choice([-1, 1]))

    def contract(self, x: Any, y: Any, subscripts: str, terms: int) -> Any:
        """Each term has its own rounding."""
        return None

    def elementwise(self, op: Elementwise, *operands: Any) -> Any:
        level = top_level(operands) if op.slopes else None
        if level is None:
            arrays = [concrete(x) for x in operands]
            if op.edge and is_inexact(arrays[0]):
                self.near_jump(op.edge(*arrays))
            if self.zeros_filled_to_order and op.slopes:
                _check_slopes(op, arrays, self.zeros_filled_to_order)
            return self._compute(op.value, *arrays)
        primals = [level.primal(x) for x in operands]
        out = self.elementwise(op, *primals)
        traced = [
            (x, slope(self, *primals)) for x, slope in zip(operands, op.slopes, strict=False) if level.owns(x)
        ]
        if level.forward:
            tangent = reduce(self.add, (self.multiply(slope, x.tangent) for x, slope in traced))
            return Tracer(level, out, self._fit(tangent, out))

        def pull(cts: list[Any]) -> list[Any]:
            return [self._fit(self.multiply(slope, cts[0]), x) for x, slope in traced]

        return level.record([x for x, _ in traced], [out], pull)[0]

    def linear(self, value: Function, transpose: Function, x: Any) -> Any:
        if not isinstance(x, Tracer):
            return self._compute(value, x)
        out = self.linear(value, transpose, x.primal)
        if x.level.forward:
            return Tracer(x.level, out, self.linear(value, transpose, x.tangent))
        return x.level.record([x], [out], lambda cts: [self._fit(transpose(cts[0]), x)])[0]

    def _fit(self, x: Any, like: Any) -> Any:
        """A tangent or cotangent, in the shape and dtype of its primal."""
        have, want = concrete(x), concrete(like)
        if have.ndim > want.ndim:
            x = self.sum(x, tuple(range(have.ndim - want.ndim)))
        shape = concrete(x).shape
        if stretched := tuple(-i for i in range(1, len(shape) + 1) if want.shape[-i] == 1 != shape[-i]):
            x = self.expand_dims(self.sum(x, stretched), stretched)
        if np.iscomplexobj(have) and not np.iscomplexobj(want):
            x = self.real(x)
        if concrete(x).shape != want.shape or (np.iscomplexobj(want) and not np.iscomplexobj(have)):
            x = self.add(x, zeros_like(want))
        return x

    def _compute(self, value: Function, *operands: Any) -> Any:
        arrays = [np.asarray(x) for x in operands]
        if self._noise:
            arrays = [
                x * (1 + self._noise * self._rng.standard_normal(x.shape)) if is_inexact(x) else x
                for x in arrays
            ]
        with np.errstate(all="ignore"):
            out = np.asarray(value(*arrays))
        if not np.abs(out).max(initial=0) <= LARGEST:
            raise TooLarge(f"a value exceeds {LARGEST:g}")
        return out


def _check_slopes(op: Elementwise, operands: list[Any], order: int) -> None:
    """Every op that has a pole in a slope, and a value there, has it at 0, 1 or -1."""
    if not any(is_inexact(x) and np.isin(x, (0, 1, -1)).any() for x in operands):
        return
    xp = Arrays(noise=0, seed=0)
    xp.elementwise(op, *operands)
    for level in [Level(xp, forward=True) for _ in range(order)]:
        operands = [level.lift(x, zeros_like(x)) for x in operands]
    try:
        xp.elementwise(op, *operands)
    except TooLarge as error:
        raise InfiniteSlope(op.name) from error
