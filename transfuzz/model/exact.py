"""The model on small whole numbers, on which JAX has to agree with it bit for bit.

A float holds every whole number up to a limit. Below it, no sum depends on its order and no product is
rounded. So the model has only to see that nothing leaves that range.
"""

from typing import Any

import numpy as np

from transfuzz.model.arrays import Arrays, TooLarge
from transfuzz.model.autodiff import Function, Tracer, concrete, is_inexact
from transfuzz.ops.meanings.op import Elementwise

_INT32 = 2**31 - 1
_MOST_TERMS = 2**21  # of a product that is differentiated, which takes an array of them all


class Exact(Arrays):
    def __init__(self, largest: int, largest_sum: int) -> None:
        """Of any float, and of the sum of the magnitudes of a sum's terms."""
        super().__init__(noise=0, seed=0)
        self._largest, self._largest_sum = largest, largest_sum

    def near_jump(self, distances: Any) -> None:
        """Without rounding, a tie is a tie for JAX too."""

    def elementwise(self, op: Elementwise, *operands: Any) -> Any:
        out = super().elementwise(op, *operands)
        if not isinstance(out, Tracer) and is_inexact(out):
            if (out != np.round(out)).any():
                raise TooLarge("a value is not whole")
            for x in map(concrete, operands):
                _bound(x if not is_inexact(x) else 0, self._largest)  # JAX makes a float of it first
        return out

    def linear(self, value: Function, transpose: Function, x: Any) -> Any:
        if not isinstance(x, Tracer) and is_inexact(x) and _most(x) * np.size(x) > self._largest_sum:
            _bound(value(np.abs(x)), self._largest_sum)
        return super().linear(value, transpose, x)

    def contract(self, x: Any, y: Any, subscripts: str, terms: int) -> Any:
        if isinstance(x, Tracer) or isinstance(y, Tracer):
            self.at_most(_MOST_TERMS, terms)
            return None
        product = self._compute(lambda *both: np.einsum(subscripts, *both, optimize=is_inexact(x)), x, y)
        if is_inexact(x) and _most(x) * _most(y) * terms / max(product.size, 1) > self._largest_sum:
            _bound(np.einsum(subscripts, np.abs(x), np.abs(y), optimize=True), self._largest_sum)
        return product

    def _compute(self, value: Function, *operands: Any) -> Any:
        with np.errstate(all="ignore"):
            out = np.asarray(value(*map(np.asarray, operands)))
        if out.itemsize >= 8:  # the narrower ones wrap around
            _bound(out, self._largest if is_inexact(out) else _INT32)
        return out


def _most(x: Any) -> float:
    return float(np.abs(x).max(initial=0))


def _bound(x: Any, limit: float) -> None:
    if not _most(x) <= limit:
        raise TooLarge(f"a value exceeds {limit}")
