"""Where a function is meant to work, as its user states it: `x > 0`, `0 <= p <= 1` or `a fixed`."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\s<>=]+"
_FORMS = (
    rf"(?:(?P<low>{_NUMBER})\s*<(?P<has_low>=)?\s*)?(?P<name>{_NAME})(?:\s*<(?P<has_high>=)?\s*(?P<high>{_NUMBER}))?",
    rf"(?:(?P<high>{_NUMBER})\s*>(?P<has_high>=)?\s*)?(?P<name>{_NAME})(?:\s*>(?P<has_low>=)?\s*(?P<low>{_NUMBER}))?",
)


@dataclass(frozen=True)
class Bounds:
    name: str  # of an argument, or of a part of one
    low: float = -math.inf
    high: float = math.inf
    borders: tuple[float, ...] = ()  # those of the two that belong to it

    @classmethod
    def parse(cls, text: str) -> Bounds | None:
        if fixed := re.fullmatch(rf"({_NAME})\s+fixed", text.strip()):
            return cls(fixed[1], 0, 0)
        for form in _FORMS:
            found = re.fullmatch(form, text.strip())
            if found and (found["low"] or found["high"]):
                low, high = float(found["low"] or "-inf"), float(found["high"] or "inf")
                borders = tuple(float(found[end]) for end in ("low", "high") if found[f"has_{end}"])
                return cls(found["name"], low, high, borders) if low < high else None
        return None

    def holds(self, values: Any) -> Any:
        """An infinity counts as lying inside, if nothing bounds that side."""
        ends = [*self.borders, *(end for end in (self.low, self.high) if math.isinf(end))]
        return ((self.low < values.real) & (values.real < self.high)) | np.isin(values, ends)

    @classmethod
    def around(cls, name: str, values: Any) -> Bounds:
        """A guess from one example: it may have to be positive, or a probability."""
        low, high = np.min(values.real, initial=math.inf), np.max(values.real, initial=0)
        return cls(
            name,
            0 if low >= 0 else -math.inf,
            1 if low >= 0 and high <= 1 else math.inf,
            (0,) * int(low >= 0),
        )
