"""The nodes that all programs are made of. Each construct adds its own.

Every value has an id, unique in its program. A `Def` binds an id and a `Use` reads it; a closure is
simply a `Use` of an id that was bound further out. Whatever belongs to one argument or one output of a
construct stands in one record, so dropping a record never leaves two lists out of step.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from transfuzz.program.mesh import Mesh, MeshContext, Spec
from transfuzz.program.nodes import Node, Setting, choice, option
from transfuzz.program.types import Fill, Origin, Shape, Type

if TYPE_CHECKING:
    from transfuzz.program.render.writer import Writer
    from transfuzz.program.traces import Nest
    from transfuzz.program.typecheck import Checker

# What a statement comes to: the pytree of values that it defines, and the expression that computes them.
Written = tuple[Any, str]


class Remembering(Node):
    """A node that keeps what traversals have found in it. That is no field, so it is not compared."""

    @cached_property
    def memo(self) -> dict[bool, list[object]]:
        return {}


@dataclass(frozen=True)
class Def(Node):
    """Binds a value for the rest of the block."""

    id: int


@dataclass(frozen=True)
class Param(Def):
    """Binds a value inside a construct's function."""


@dataclass(frozen=True)
class RefParam(Param):
    """Binds a ref that is passed."""


@dataclass(frozen=True)
class Use(Node):
    """Reads a value where the statement stands."""

    id: int


@dataclass(frozen=True)
class Result(Use):
    """Reads a value inside a construct's function, which returns it."""


class Statement(Remembering):
    """Any but a `Constant` and an `Apply` says for itself how it is typed and written."""

    area: ClassVar[str] = "core"  # the part of JAX, as in `language.py`
    takes_refs: ClassVar[bool] = False
    is_effect: ClassVar[bool] = False  # it matters though it defines nothing
    crosses_examples: ClassVar[bool] = False  # its result differs along a named axis, whatever its operands
    is_gated: ClassVar[bool] = False  # on a mesh, only JAX knows whether it is valid

    def typecheck(self, known: Checker, nest: Nest) -> None:
        """Binds what it defines. Raises `Invalid`."""
        raise NotImplementedError

    def write(self, w: Writer) -> Written:
        raise NotImplementedError

    def functions(self) -> list[tuple[Block, list[Result]]]:
        """The body of each function that it takes, with what that returns."""
        return []

    @property
    def op_name(self) -> str:
        """If it applies an op, the name that findings go by."""
        return ""

    @property
    def is_input(self) -> bool:
        """Whether it belongs outside a `jit` of the whole program."""
        return False

    @property
    def written_ref(self) -> Use | None:
        return None

    def keeps_varying_types(self, known: Checker) -> bool:
        """Whether it is well typed however its values vary over the devices of a mesh."""
        return True

    def output_specs(self, known: Checker, context: MeshContext) -> Mapping[int, Spec | None]:
        """The shardings that it states or promises. `placement.py` says what the others are taken for."""
        return {}


@dataclass(frozen=True)
class Block(Remembering):
    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Constant(Statement):
    name: Def
    type: Type
    origin: Origin = option(Origin.JAX, required=True)
    seed: int = field()  # type: ignore[misc]  # mypy takes any `option` for a default
    fill: Fill = option(Fill.MIXED)

    @property
    def is_input(self) -> bool:
        return True


@dataclass(frozen=True)
class Operation(Statement):
    """Computes one value."""

    name: Def
    op: str

    @property
    def op_name(self) -> str:
        return self.op


@dataclass(frozen=True)
class Apply(Operation):
    """Of an op in the table."""

    op: str = choice(tries=["sum", "sin", "add"])
    operands: tuple[Use, ...] = field()  # type: ignore[misc]
    shape: Shape | None = None  # for the ops that are told the shape of their result
    options: tuple[Any, ...] = ()  # the other static arguments: numbers, strings and tuples of those
    out_sharding: Spec | None = option(None)

    is_gated = True

    def output_specs(self, known: Checker, context: MeshContext) -> Mapping[int, Spec | None]:
        return {} if self.out_sharding is None else {self.name.id: self.out_sharding}


class Packing(Setting):
    """The pytree in which several values travel."""

    PLAIN = "plain"  # separate arguments; one bare result, or a tuple of several
    TUPLE = "tuple"
    DICT = "dict"
    NESTED = "nested"  # a tuple that holds a dict
    LIST = "list"  # with a None in front
    PARTIAL = "partial"  # as `PLAIN`, with each value in an instance of a registered class


class Record(Node):
    """All that belongs to one argument or one output."""

    def falls_with(self, name: int) -> bool:
        """Whether it has to go if that value does."""
        return any(isinstance(part, Def) and part.id == name for part in vars(self).values())


@dataclass(frozen=True)
class Arg(Record):
    param: Param
    value: Use


@dataclass(frozen=True)
class Output(Record):
    name: Def
    value: Result


@dataclass(frozen=True)
class State(Arg):
    """A carry of a loop, or a state of a solver. `update` is its next value, or its time derivative."""

    update: Result
    name: Def


@dataclass(frozen=True)
class Program(Remembering):
    body: Block
    results: tuple[Use, ...]
    x64: bool = option(False)
    flags: tuple[str, ...] = option(())  # such as `jax_enable_checks=True`
    mesh: Mesh | None = option(None)
    old: tuple[str, ...] = ()  # the keys of `OLD_NAMES` that its JAX lacks
