"""A ref, to the model."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from transfuzz.model.arrays import Arrays


@dataclass
class Ref:
    """Some elements of a cell. That holds a value of the model, so derivatives flow as through a variable."""

    jnp: Arrays
    cell: SimpleNamespace
    labels: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.labels))

    @property
    def at(self) -> "_Views":
        return _Views(self)

    rows = at  # for `take_row`

    def __getitem__(self, key: Any) -> Any:
        return self.jnp.pick(self.cell.value, self.labels[key])

    def __setitem__(self, key: Any, new: Any) -> None:
        def move(old: Any, written: Any) -> Any:
            table = np.arange(old.size + 1)
            table[self.labels[key]] = written
            return table[old]

        self.cell.value = self.jnp.rearrange(move, self.cell.value, new)

    def swap(self, key: Any, new: Any) -> Any:
        old, self[key] = self[key], new
        return old

    def addupdate(self, key: Any, more: Any) -> None:
        whole = self.cell.value
        self.cell.value = self.jnp.add(
            whole, self.jnp.spread(more, self.labels[key], self.jnp.concrete(whole).shape)
        )


@dataclass
class _Views:
    ref: Ref

    def __getitem__(self, key: Any) -> Ref:
        return replace(self.ref, labels=np.asarray(self.ref.labels[key]))
