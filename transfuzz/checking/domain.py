"""Where a function is meant to work, as its user states it: `x > 0`, `0 <= p <= 1` or `a fixed`."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\s<>=]+"
_FORMS = (
    rf"(?:(?P<low>{_NUMBER})\s*<=?\s*)?(?P<name>{_NAME})(?:\s*<=?\s*(?P<high>{_NUMBER}))?",
    rf"(?:(?P<high>{_NUMBER})\s*>=?\s*)?(?P<name>{_NAME})(?:\s*>=?\s*(?P<low>{_NUMBER}))?",
)


@dataclass(frozen=True)
class Bounds:
    """Both are left out: a derivative at an edge would step over it."""

    name: str  # of an argument, or of a part of one
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def parse(cls, text: str) -> Bounds | None:
        if fixed := re.fullmatch(rf"({_NAME})\s+fixed", text.strip()):
            return cls(fixed[1], 0, 0)
        for form in _FORMS:
            found = re.fullmatch(form, text.strip())
            if found and (found["low"] or found["high"]):
                bounds = cls(found["name"], float(found["low"] or "-inf"), float(found["high"] or "inf"))
                return bounds if bounds.low < bounds.high else None
        return None

    def holds(self, values: Any) -> Any:
        return (self.low < values.real) & (values.real < self.high)
