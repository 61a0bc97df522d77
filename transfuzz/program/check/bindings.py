"""What the checker has found so far."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress

from transfuzz.program.refusals import Refusal
from transfuzz.program.syntax import Arg, Def, Use
from transfuzz.program.traces import Limitation, Refused, Value
from transfuzz.program.types import Type

Values = dict[int, Value]


class Bindings:
    def __init__(self, flags: tuple[str, ...] = (), *, strict: bool = True) -> None:
        self.flags = flags
        self._overlooked = () if strict else (Refused, Limitation)
        self.values: Values = {}
        self.refusals: set[Refusal] = set()

    def acceptance(self) -> AbstractContextManager[None]:
        """Goes around whatever asks if JAX accepts something, so that only a strict checker stops there."""
        return suppress(*self._overlooked)

    def __getitem__(self, name: Def | Use) -> Value:
        return self.values[name.id]

    def __setitem__(self, name: Def, value: Value) -> None:
        self.values[name.id] = value

    def type(self, name: Def | Use) -> Type:
        return self[name].type

    def passed(self, args: Iterable[Arg]) -> list[Value]:
        return [self[arg.value] for arg in args]
