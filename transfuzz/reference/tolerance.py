"""How far from a reference a correct JAX may land. `docs/oracle.md` gives these rules in words."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .compare import Array, largest

_DIGITS_LOST = 0.1  # the relative error that counts at a special number
_NEGLIGIBLE = 1e-15  # below this, some intermediate of float32 may rightly underflow
_HALF = 1e-4  # an epsilon above this is that of float16 or bfloat16


@dataclass(frozen=True)
class Tolerance:
    eps: float  # of the coarsest dtype in the call
    share: float  # of a leaf's largest value, or of 1
    slope_share: float  # of a leaf's largest derivative
    least_slope: float = 0  # a smaller derivative counts as this large
    limit: float = np.inf  # above this an intermediate may rightly overflow, so nothing is judged
    unit: float | None = None  # at a special number, the scale on which the function may turn
    is_elementwise: bool = False

    @classmethod
    def of_jax_function(
        cls, eps: float, has_float16: bool, unit: float | None, is_elementwise: bool
    ) -> Tolerance:
        """Many of JAX's functions are series or iterations, which keep about half their digits."""
        share = 8 * eps if eps > _HALF else max(1e-5, 3 * eps**0.5)
        slope_share = share if eps > _HALF else 2 * share
        return cls(eps, share, slope_share, 1, 300 if has_float16 else 1e18, unit, is_elementwise)

    @classmethod
    def of_users_function(cls, eps: float, rtol: float) -> Tolerance:
        share = min(100 * eps, 16 * eps if eps > _HALF else 1)
        return cls(eps, max(share, rtol), max(share if eps > _HALF else 1.5 * eps ** (1 / 3), 3 * rtol))

    @property
    def roundings(self) -> float:
        """What a formula may lose on terms of size 1."""
        return (4 if self.eps > _HALF else 100) * self.eps

    @property
    def conditioning(self) -> float:
        """Times the change that a few roundings of the arguments make."""
        return 2 if self.eps > _HALF else 25

    def allowance(
        self, values: Array, order: int = 0, magnitude: float = 0, *, strictly: bool = True
    ) -> Array:
        """For one leaf of derivatives of this order, whose function's values are of this `magnitude`.

        At a special number, the error of an elementwise function counts `strictly` relative to the element.
        """
        size = largest(values)
        if self.unit is None:
            if not order:
                return self.share * max(size, 1)
            return self.slope_share * max(size, self.least_slope) + self.roundings * magnitude
        # Terms as large as the function's values may cancel. In an array op, some always do.
        terms = max(magnitude if order else size, self.unit) / self.unit**order
        is_strict = strictly and self.is_elementwise and order < 2
        relative = is_strict & (np.abs(values) > 1e3 * np.finfo(float).eps * terms * order)
        usual = _DIGITS_LOST * size + self.roundings * terms
        return np.where(relative, _DIGITS_LOST * np.abs(values), usual) + _NEGLIGIBLE


@cache
def eps_of(dtype: Any) -> float:
    """0 unless it is inexact. NumPy alone does not know the floats of machine learning."""
    name = str(dtype).replace("bfloat16", "float16_e8m7")
    if bits := re.match(r"float\d+_e\dm(\d)", name):
        return float(2.0 ** -int(bits[1]))
    return float(np.finfo(name).eps) if re.match("float(?!0)|complex", name) else 0.0
