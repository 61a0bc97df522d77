"""The model's `jnp`: the op table on NumPy, differentiable, and watchful of how large numbers get."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from transfuzz.model.autodiff import Function, Tracer, concrete, top_level, zeros_like
from transfuzz.program import ops

# Beyond this, float32 keeps too few digits after the point, and an ODE solver may never finish.
LARGEST = 1e4


class Untame(Exception):
    """The program's numbers are too large for its results to be compared."""


class Arrays:
    array = staticmethod(np.array)
    zeros = staticmethod(np.zeros)
    ones = staticmethod(np.ones)

    def __init__(self, noise: float, seed: int) -> None:
        self.margin = float("inf")
        self._noise = noise
        self._rng = np.random.default_rng(seed)

    def __getattr__(self, name: str) -> Function:
        op = ops.OPS[name]
        value = getattr(np, name)
        match op:
            case ops.Elementwise():
                return partial(self._elementwise, op, value)
            case ops.Linear():
                return lambda x, *options: self._linear(
                    lambda v: value(v, *options), lambda ct: op.transpose(self, ct, concrete(x)), x
                )
            case ops.Comparison():
                return partial(self._compare, value)

    def index(self, x: Any, key: Any) -> Any:
        return self._linear(lambda v: v[key], lambda ct: self._place(ct, key, x.shape), x)

    def stack(self, rows: Sequence[Any], axis: int) -> Any:
        shape = np.stack([concrete(row) for row in rows], axis).shape
        placed = (self._place(row, (slice(None),) * axis + (i,), shape) for i, row in enumerate(rows))
        return reduce(self.add, placed)

    def _place(self, x: Any, key: Any, shape: tuple[int, ...]) -> Any:
        """Zeros, with `x` at `key`."""

        def value(v: Any) -> Any:
            whole = np.zeros(shape, v.dtype)
            whole[key] = v
            return whole

        return self._linear(value, lambda ct: ct[key], x)

    def _compare(self, value: Function, x: Any, threshold: float) -> Any:
        self.margin = min(self.margin, float(abs(concrete(x) - threshold)))
        return value(concrete(x), threshold)

    def _elementwise(self, op: ops.Elementwise, value: Function, *operands: Any) -> Any:
        level = top_level(operands)
        if level is None:
            return self._compute(value, *operands)
        primals = [level.primal(x) for x in operands]
        out = self._elementwise(op, value, *primals)
        traced = [
            (x, slope) for x, slope in zip(operands, op.slopes(self, *primals), strict=True) if level.owns(x)
        ]
        if level.forward:
            tangent = reduce(self.add, (self.multiply(slope, x.tangent) for x, slope in traced))
            return Tracer(level, out, self._fit(tangent, out))

        def pull(cts: list[Any]) -> list[Any]:
            return [self._fit(self.multiply(slope, cts[0]), x) for x, slope in traced]

        return level.record([x for x, _ in traced], [out], pull)[0]

    def _linear(self, value: Function, transpose: Function, x: Any) -> Any:
        if not isinstance(x, Tracer):
            return self._compute(value, x)
        out = self._linear(value, transpose, x.primal)
        if x.level.forward:
            return Tracer(x.level, out, self._linear(value, transpose, x.tangent))
        return x.level.record([x], [out], lambda cts: [self._fit(transpose(cts[0]), x)])[0]

    def _fit(self, x: Any, like: Any) -> Any:
        """A tangent or cotangent, in the shape and dtype of its primal."""
        have, want = concrete(x), concrete(like)
        if have.ndim > want.ndim:
            x = self.sum(x, tuple(range(have.ndim - want.ndim)))
        if np.iscomplexobj(have) and not np.iscomplexobj(want):
            x = self.real(x)
        if have.ndim < want.ndim or (np.iscomplexobj(want) and not np.iscomplexobj(have)):
            x = self.add(x, zeros_like(want))
        return x

    def _compute(self, value: Function, *operands: Any) -> Any:
        arrays = [np.asarray(x) for x in operands]
        if self._noise:
            arrays = [x * (1 + self._noise * self._rng.standard_normal(x.shape)) for x in arrays]
        with np.errstate(all="ignore"):
            out = np.asarray(value(*arrays))
        if not np.abs(out).max() <= LARGEST:
            raise Untame(f"a value exceeds {LARGEST:g}")
        return out
