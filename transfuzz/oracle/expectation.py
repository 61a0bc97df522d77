"""What an execution is compared with."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ExpectedLeaf:
    values: NDArray[Any]
    tolerance: float | NDArray[Any]  # one for each element, if the leaf is a trial's; infinite if unjudged
    dtype: str
    is_array: bool


@dataclass(frozen=True)
class Expected:
    outline: str | None  # None if any result will do
    leaves: dict[str, ExpectedLeaf]
    is_approximate: bool = False
    is_measured: bool = False  # with plain calls, so it cannot be had again without a JAX
    calls: ExpectedLeaf | None = None  # what its callbacks record, if it has any
    subject: str = ""  # of a trial, such as `in jnp.sinc at 0`
    is_right_in_float64: bool = False  # so a wrong number is a loss of accuracy

    @property
    def judges_anything(self) -> bool:
        return any(np.isfinite(leaf.tolerance).any() for leaf in self.leaves.values())
