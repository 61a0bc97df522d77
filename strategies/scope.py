"""A block under construction. The checker types each statement as it is added."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from transfuzz.language import Language
from transfuzz.ops.apply import Apply
from transfuzz.ops.convert import convert
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Arg, Def, Output, Packing, Param, RefParam, Result, Use
from transfuzz.program.reach import may_be_boxed
from transfuzz.program.syntax import Block, Constant, Statement
from transfuzz.program.traces import Nest, Value
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import OF_PYTHON, DType, Fill, Invalid, Origin, Type, require
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.swarm import Swarm

T = TypeVar("T")

MOST_ELEMENTS, _FOLDED = 300_000, 16  # of a value in a graph, and of a constant that XLA sees


@dataclass
class Scope:
    choose: Choices
    swarm: Swarm
    language: Language
    checker: Checker
    ids: Iterator[int]
    nest: Nest = field(default_factory=Nest)
    parent: Scope | None = None
    may_capture: Callable[[Value], bool] = lambda value: True
    enclosing: tuple[str, ...] = ()  # the keywords of the constructs around it
    cost: float = 1  # about how often a statement here runs in the Python loops
    statements: list[Statement] = field(default_factory=list)

    @classmethod
    def top_level(cls, choose: Choices, swarm: Swarm, language: Language) -> Scope:
        nest = Nest(mesh=MeshContext.of(swarm.mesh))
        return cls(choose, swarm, language, Checker(old=language.old), itertools.count(), nest)

    def __getitem__(self, use: Use) -> Value:
        return self.checker[use]

    def spec(self, use: Use) -> Spec | None:
        return self.checker.placed.spec(use)

    @property
    def has_mesh_types(self) -> bool:
        return bool(self.nest.mesh and (self.nest.mesh.explicit or self.nest.mesh.varying))

    def enter(
        self, header: Construct, cost: float = 1, may_capture: Callable[[Value], bool] = lambda value: True
    ) -> Scope:
        """The scope of the body of `header`, which has its arguments and little else so far."""
        return replace(
            self,
            nest=self.checker.enter(header, self.nest),
            parent=self,
            may_capture=may_capture,
            enclosing=(*self.enclosing, header.keyword),
            cost=self.cost * cost,
            statements=[],
        )

    @property
    def chain(self) -> list[Scope]:
        """This scope, and those around it."""
        return [self, *(self.parent.chain if self.parent else [])]

    def attempt(self, draw: Callable[[], T]) -> T | None:
        """If the checker rejects any of what `draw` adds, takes it all back."""
        lengths = [(scope, len(scope.statements)) for scope in self.chain]
        try:
            return draw()
        except Invalid:
            for scope, length in lengths:
                del scope.statements[length:]
            return None

    def has(self, feature: str) -> bool:
        return self.language.has_feature(feature)

    def odd(self, feature: str | None = None, weight: float = 1) -> bool:
        """Whether to set an option, which may need a feature."""
        return (feature is None or self.has(feature)) and self.choose.chance(self.swarm.odd * weight)

    def has_linear(self, values: Sequence[Use]) -> bool:
        return any(self[value].is_linear for value in values)

    def block(self) -> Block:
        return Block(tuple(self.statements))

    def emit(self, statement: Statement) -> list[Use]:
        """Adds `statement`, and gives the values that it defines."""
        self.checker.statement(statement, self.nest)
        self.statements.append(statement)
        return [Use(i) for i in walk.defined(statement)]

    def name(self) -> Def:
        return Def(next(self.ids))

    def param(self) -> Param:
        return Param(next(self.ids))

    def args(self, values: Sequence[Use]) -> tuple[Arg, ...]:
        return tuple(Arg(self.param(), value) for value in values)

    def outputs(self, values: Sequence[Use]) -> tuple[Output, ...]:
        return tuple(Output(self.name(), Result(value.id)) for value in values)

    def apply(self, op: str, *operands: Use) -> Use:
        return self.emit(Apply(self.name(), op, operands))[0]

    def convert(self, value: Use, type: Type) -> Use:
        steps, converted = convert(value, self[value].type, type, self.ids)
        for statement in steps:
            self.emit(statement)
        return converted

    def cast(self, value: Use, dtype: DType) -> Use:
        return self.convert(value, Type(dtype, self[value].type.shape))

    def constant(self, type: Type, fill: Fill | None = None) -> Use:
        """A new constant, made here or in any scope around this one from which it can be closed over."""
        if self.swarm.exact:
            return self._constant_of_a_graph(type, fill)
        origin, chain = (
            self._draw_origin(type) if self.choose.chance(self.swarm.host) else Origin.JAX,
            self.chain,
        )
        homes = [
            home
            for crossed, home in enumerate(chain)
            if all(scope.may_capture(home.nest.constant(type, origin)) for scope in chain[:crossed])
        ]
        return self.choose.one_of(homes).new_constant(type, origin, fill)

    def _constant_of_a_graph(self, type: Type, fill: Fill | None) -> Use:
        """XLA sees the numbers of a small one, or else it is an argument."""
        require(type.size <= MOST_ELEMENTS, "too many elements")
        is_folded = type.size <= _FOLDED and self.parent and self.choose.chance(self.swarm.host)
        if is_folded:
            fill = self.choose.weighted({fill: 3, Fill.ALL_ZERO: 2, Fill.ALL_ONE: 1})
        return self.chain[-1].new_constant(type, Origin.NUMPY if is_folded else Origin.JAX, fill)

    def concrete_constant(self, type: Type) -> Use:
        return self.new_constant(type, self._draw_origin(type))

    def _draw_origin(self, type: Type) -> Origin:
        if type.dtype is DType.KEY:
            return Origin.JAX
        is_plain = not type.shape and type.dtype in OF_PYTHON
        return Origin.PYTHON if is_plain and self.choose.chance(0.6) else Origin.NUMPY

    def new_constant(self, type: Type, origin: Origin, fill: Fill | None = None) -> Use:
        # Adding the id keeps constants apart even when every draw is zero, as Hypothesis likes them.
        name, fill = self.name(), fill or (self.swarm.fill if type.is_inexact else Fill.MIXED)
        return self.emit(Constant(name, type, origin, name.id + self.choose.between(0, 255), fill))[0]

    def draw_type(self) -> Type:
        rank = (
            0
            if self.choose.chance(self.swarm.scalars)
            else self.swarm.rank or self.choose.weighted({1: 4, 2: 3})
        )
        dtype, shape = self.choose.weighted(self.swarm.dtypes), tuple(self.draw_size() for _ in range(rank))
        return Type(DType.INT if dtype is DType.KEY and 0 in shape else dtype, shape)

    def draw_size(self) -> int:
        return self.choose.one_of(self.swarm.sizes)

    def draw_packing(self) -> Packing:
        return (
            self.choose.one_of(list(Packing)[1:]) if self.choose.chance(self.swarm.packed) else Packing.PLAIN
        )

    def common_options(self, kind: type[Construct]) -> dict[str, Any]:
        """The options that every construct has."""
        return {
            "takes": self.draw_packing(),
            "returns": self.draw_packing(),
            "twice": self.odd(weight=0.1),
            "boxed": self.choose.chance(self.swarm.boxed * may_be_boxed(kind, self.nest)),
            "by_keyword": self.odd(weight=0.3 * kind.takes_keywords),
        }

    def ref_args(self, suits: Callable[[Type], bool] = lambda type: True) -> tuple[Arg, ...]:
        """Perhaps a ref, to pass as an argument."""
        refs = [Use(i) for i in sorted(self.nest.readable) if suits(self[Use(i)].type)]
        if not refs or self.choose.chance(0.4):
            return ()
        return (Arg(RefParam(next(self.ids)), self.choose.one_of(refs)),)

    def route(
        self,
        threads: Sequence[Use],
        at_least: int = 0,
        may_capture: Callable[[Value], bool] = lambda value: True,
    ) -> tuple[list[Use], list[Use]]:
        """The values to pass, and those to close over."""
        required = [value for value in threads if not may_capture(self[value])]
        optional = [value for value in threads if value not in required]
        passed, closure = self.choose.split(optional, 1 - self.swarm.closure, at_least - len(required))
        return self.choose.shuffled(required + passed) if required else passed, closure


# Draws what a construct's function does with the values that reach it, and gives its results.
DrawBody = Callable[[Scope, list[Use]], list[Use]]


def inside(header: Construct, closure: Sequence[Use]) -> list[Use]:
    """The threads as the body of `header` sees them."""
    params = (arg.param for arg in walk.arguments(header) if not isinstance(arg.param, RefParam))
    return [*(Use(param.id) for param in params), *closure]


def is_untraced(value: Value) -> bool:
    return not value.owners
