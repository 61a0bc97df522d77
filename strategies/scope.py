"""A block under construction. The checker types each statement as it is added."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from transfuzz.program import check, walk
from transfuzz.program.convert import convert
from transfuzz.program.syntax import (
    AnyConstruct,
    Apply,
    Arg,
    Block,
    Constant,
    Def,
    Output,
    Packing,
    Param,
    Result,
    Statement,
    Use,
)
from transfuzz.program.traces import Nest, Value
from transfuzz.program.types import DType, Origin, Type
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.swarm import Swarm


@dataclass
class Scope:
    choose: Choices
    swarm: Swarm
    checker: check.Checker
    ids: Iterator[int]
    nest: Nest = field(default_factory=Nest)
    parent: Scope | None = None
    may_capture: Callable[[Value], bool] = lambda value: True
    enclosing: tuple[str, ...] = ()  # the keywords of the constructs around it
    cost: float = 1  # about how often a statement here runs in the Python loops
    statements: list[Statement] = field(default_factory=list)

    @classmethod
    def top_level(cls, choose: Choices, swarm: Swarm) -> Scope:
        return cls(choose, swarm, check.Checker(), itertools.count())

    def __getitem__(self, use: Use) -> Value:
        return self.checker[use]

    def enter(
        self, header: AnyConstruct, cost: float = 1, may_capture: Callable[[Value], bool] = lambda value: True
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
        statements, converted = convert(value, self[value].type, type, self.ids)
        for statement in statements:
            self.emit(statement)
        return converted

    def constant(self, type: Type) -> Use:
        """A new constant, made here or in any scope around this one from which it can be closed over."""
        origin = Origin.JAX
        if self.choose.chance(self.swarm.host):
            origin = Origin.NUMPY if type.shape else self.choose.one_of([Origin.PYTHON, Origin.NUMPY])
        chain = [self]
        while chain[-1].parent:
            chain.append(chain[-1].parent)
        homes = [
            home
            for crossed, home in enumerate(chain)
            if all(scope.may_capture(check.constant(type, origin, home.nest)) for scope in chain[:crossed])
        ]
        return self.choose.one_of(homes).new_constant(type, origin)

    def new_constant(self, type: Type, origin: Origin) -> Use:
        # Adding the id keeps constants apart even when every draw is zero, as Hypothesis likes them.
        name = self.name()
        return self.emit(Constant(name, type, origin, seed=name.id + self.choose.between(0, 255)))[0]

    def draw_type(self) -> Type:
        dtype = DType.COMPLEX if self.choose.chance(self.swarm.complex) else DType.FLOAT
        return Type(dtype, tuple(self.draw_size() for _ in range(self.choose.weighted({0: 3, 1: 4, 2: 3}))))

    def draw_size(self) -> int:
        return self.choose.one_of(self.swarm.sizes)

    def draw_packing(self) -> Packing:
        return (
            self.choose.one_of(list(Packing)[1:]) if self.choose.chance(self.swarm.packed) else Packing.PLAIN
        )

    def route(self, threads: Sequence[Use], at_least: int = 0) -> tuple[list[Use], list[Use]]:
        """The values to pass, and those to close over."""
        return self.choose.split(threads, 1 - self.swarm.closure, at_least)


# Draws what a construct's function does with the values that reach it, and gives its results.
DrawBody = Callable[[Scope, list[Use]], list[Use]]


def inside(header: AnyConstruct, closure: Sequence[Use]) -> list[Use]:
    """The threads as the body of `header` sees them."""
    return [*(Use(arg.param.id) for arg in walk.arguments(header)), *closure]
