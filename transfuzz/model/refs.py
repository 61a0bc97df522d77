"""Mutable refs. Each holds a value of the model, so derivatives flow through it as through a variable."""

from dataclasses import dataclass, field
from typing import Any

from transfuzz.model.arrays import Arrays


@dataclass
class Ref:
    jnp: Arrays
    value: Any

    def __getitem__(self, row: Any) -> Any:
        return self.value if row is ... else self.value[int(row)]

    def __setitem__(self, row: Any, new: Any) -> None:
        if row is not ...:
            new = self.jnp.stack([new if i == row else self[i] for i in range(self.value.shape[0])], 0)
        self.value = new

    def swap(self, row: Any, new: Any) -> Any:
        old, self[row] = self[row], new
        return old

    def addupdate(self, row: Any, more: Any) -> None:
        self[row] = self.jnp.add(self[row], more)


@dataclass
class Heap:
    """All the refs of one run, so that what a branch not taken has written can be undone."""

    jnp: Arrays
    refs: list[Ref] = field(default_factory=list)

    def new_ref(self, value: Any) -> Ref:
        self.refs.append(Ref(self.jnp, value))
        return self.refs[-1]

    def save(self) -> list[tuple[Ref, Any]]:
        return [(ref, ref.value) for ref in self.refs]

    def restore(self, saved: list[tuple[Ref, Any]]) -> None:
        for ref, value in saved:
            ref.value = value
