"""What is known of each value of a program, as far as the program has been checked."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress

from transfuzz.program.mesh import REPLICATED, MeshContext, Names, Spec
from transfuzz.program.names import Arg, Def, Use
from transfuzz.program.traces import Limitation, Nest, Refused, Trace, Value, accept_choice
from transfuzz.program.types import Type
from transfuzz.refusals import Refusal

Values = dict[int, Value]


class Placements:
    """The part of each type that has to do with the mesh. `placement.py` fills it in."""

    def __init__(self) -> None:
        self.specs: dict[int, Spec | None] = {}  # over the explicit axes; None where only JAX knows
        self.varying: dict[int, Names] = {}  # the manual axes that it is sure to vary over
        self.stated: set[int] = set()  # by the program, which has so put it on the mesh
        self.promised: dict[int, Spec] = {}  # by the construct that defines it

    def spec(self, name: Def | Use) -> Spec | None:
        return self.specs.get(name.id, REPLICATED)

    def varies(self, name: Def | Use, context: MeshContext) -> bool:
        return self.varying.get(name.id, ()) == context.varying


class Known:
    """Holds the value of each id that has been bound so far."""

    def __init__(
        self, flags: tuple[str, ...] = (), old: tuple[str, ...] = (), *, strict: bool = True
    ) -> None:
        self.flags, self.old = flags, old
        self.values: Values = {}
        self.placed = Placements()
        self.refusals: set[Refusal] = set()
        self.call_orders: set[str | None] = set()  # for each callback, the sequence that it has a place in
        self.unboxed: set[int] = set()  # what something closes over that cannot take a hijax type
        self.x64_needed: bool | None = None
        self._overlooked = () if strict else (Refused, Limitation)

    def __getitem__(self, name: Def | Use) -> Value:
        return self.values[name.id]

    def __setitem__(self, name: Def, value: Value) -> None:
        self.values[name.id] = value

    def type(self, name: Def | Use) -> Type:
        return self[name].type

    def passed(self, args: Iterable[Arg]) -> list[Value]:
        return [self[arg.value] for arg in args]

    def bind(self, args: Iterable[Arg], own: Iterable[Trace] = (), axis: int | None = None) -> None:
        """Binds params as tracers of their `own` traces, or as they came."""
        for arg in args:
            value = self[arg.value]
            self[arg.param] = Value(
                value.type if axis is None else value.type.without_axis(axis),
                value.owners.union(own),
                value.surely | {trace for trace in own if trace.differentiates},
                value.passed_origin,
                value.is_weak,
            )

    def acceptance(self) -> AbstractContextManager[None]:
        """Goes around whatever asks if JAX accepts something, so that only a strict checker stops there."""
        return suppress(*self._overlooked)

    def accept_branching(self, deciding: Sequence[Use], nest: Nest) -> None:
        """Of a branch or a number of rounds that turns on these."""
        accept_choice(self[x] for x in deciding)
        if any(nest.may_part_ways(self[x]) or self.placed.spec(x) != REPLICATED for x in deciding):
            raise Refused("the devices may not agree on it")
