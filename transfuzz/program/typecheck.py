"""Says whether a program is well typed and one that JAX must accept, and what each of its values is.

The strategies ask as they build, and the shrinker asks of every candidate.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import lru_cache

from transfuzz.program import walk
from transfuzz.program.applying import applied, constant
from transfuzz.program.boxing import accept_boxes
from transfuzz.program.construct import Construct, holds_refs
from transfuzz.program.flags import all_flags
from transfuzz.program.mesh import REPLICATED, MeshContext, Spec
from transfuzz.program.placement import Placements
from transfuzz.program.reach import in_reach, pass_specially
from transfuzz.program.syntax import (
    Apply,
    Arg,
    Block,
    Constant,
    Def,
    Program,
    RefParam,
    State,
    Statement,
    Use,
)
from transfuzz.program.traces import Kind, Limitation, Nest, Refused, Trace, Value, accept_choice
from transfuzz.program.types import Invalid, Type, require
from transfuzz.refusals import Refusal

Values = dict[int, Value]


@dataclass(frozen=True)
class Typed:
    values: Values
    refusals: frozenset[Refusal]  # those that its structure allows for
    shardings: Mapping[int, Spec]  # that constructs promise for their outputs
    call_orders: frozenset[str | None]


@lru_cache(maxsize=8)  # whatever looks at a program asks this first
def typecheck(program: Program) -> Typed:
    """Raises `IllTyped`, `Refused` or `Limitation`."""
    return Checker(program.flags, program.old).program(program)


def describe(program: Program) -> Typed:
    """Raises only `IllTyped`. It is for stored programs, which may predate a refusal that we know of."""
    try:
        return typecheck(program)
    except (Refused, Limitation):
        return Checker(program.flags, program.old, strict=False).program(program)


def is_valid(program: Program) -> bool:
    try:
        typecheck(program)
    except Invalid:
        return False
    return True


class Checker:
    """Holds the value of each id that has been bound so far."""

    def __init__(
        self, flags: tuple[str, ...] = (), old: tuple[str, ...] = (), *, strict: bool = True
    ) -> None:
        self.flags, self.old = flags, old
        self.values: Values = {}
        self.placed = Placements()
        self.refusals: set[Refusal] = set()
        self.call_orders: set[str | None] = set()  # for each callback, the sequence that it has a place in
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
            )

    def acceptance(self) -> AbstractContextManager[None]:
        """Goes around whatever asks if JAX accepts something, so that only a strict checker stops there."""
        return suppress(*self._overlooked)

    def accept_branching(self, deciding: Sequence[Use], nest: Nest) -> None:
        """Of a branch or a number of rounds that turns on these."""
        accept_choice(self[x] for x in deciding)
        if any(nest.may_part_ways(self[x]) or self.placed.spec(x) != REPLICATED for x in deciding):
            raise Refused("the devices may not agree on it")

    def program(self, program: Program) -> Typed:
        require(program.results, "a program has results")
        require(not program.flags or set(program.flags) <= set(all_flags()), "no such flag")
        _check_scopes(program.body, program.results, set())
        self.block(program.body, Nest(mesh=MeshContext.of(program.mesh)))
        self.placed.accept_results(program)
        require(self.x64_needed in (None, program.x64), "an op has the other precision")
        for node in walk.find(Construct, program):
            with self.acceptance():
                node.accept_in(program, self)
        return Typed(self.values, frozenset(self.refusals), self.placed.promised, frozenset(self.call_orders))

    def block(self, block: Block, nest: Nest) -> None:
        for node in block.statements:
            self.statement(node, nest)

    def statement(self, node: Statement, nest: Nest) -> None:
        """Checks `node` and binds what it defines."""
        match node:
            case Constant():
                self[node.name] = constant(node.type, node.origin, nest)
            case Apply():
                self[node.name] = applied(node, self, nest)
            case _:
                node.typecheck(self, nest)
        if nest.mesh:
            self.placed.bind(node, self, nest.mesh)
        if not node.takes_refs:
            lent = [arg.value for arg in walk.arguments(node) if isinstance(arg.param, RefParam)]
            uses = [use for use in walk.find(Use, node, into_blocks=False) if self[use].is_ref]
            require(uses == lent, "a ref is no array")

    def enter(self, node: Construct, nest: Nest) -> Nest:
        """What is around the body of `node`: its own traces, and what stays in reach."""
        inner = pass_specially(node, self, nest, node.enter(self, in_reach(node, self, nest)))
        if nest.mesh:
            self.placed.enter(node, self)
        return inner

    def construct(self, node: Construct, nest: Nest) -> None:
        inner = self.enter(node, nest)
        for block in walk.blocks(node):
            self.block(block, inner)
        closure = [self.values[i] for i in walk.captured(node)]
        inputs = closure + [self.values[i] for i in walk.operands(node)]
        results = node.output_values(self, inner)
        require(results, "a construct has outputs")
        with self.acceptance():
            if any(value.is_linear for value in inputs):
                self._accept_linear(node)
            node.accept(self, nest, closure, inputs)
            if node.boxed:
                accept_boxes(node, self, nest)
            if nest.mesh:
                self.placed.accept(node, self, nest.mesh)
        # Versions differ in which outputs they batch or perturb, so each may take all owners.
        owners = nest.owners(inputs)
        if any(each.crosses_examples for each in walk.find(Statement, node)):
            owners = owners.union(nest.of_kind(Kind.VARYING), (axis.trace for axis in nest.axes))
        if holds_refs((node,)):  # JAX batches and perturbs a ref before it knows what will go in
            owners |= nest.carried
        for name, value in results:
            self[name] = Value(value.type, owners, origin=value.passed_origin)

    def _accept_linear(self, node: Construct) -> None:
        starts = [state.value for state in walk.find(State, node, into_blocks=False)]
        if not node.transposable or not all(self[x].is_linear for x in [*starts, *walk.results(node)]):
            raise Refused("what is transposed is not linear")


def _check_scopes(block: Block, results: Iterable[Use], outer: set[int]) -> None:
    visible = set(outer)
    for node in block.statements:
        require(visible.issuperset(walk.operands(node)), "an operand is not in scope")
        for body, returned in node.functions():
            _check_scopes(body, returned, visible | set(walk.params(node)))
        visible.update(walk.defined(node))
    require(all(result.id in visible for result in results), "a result is not in scope")
