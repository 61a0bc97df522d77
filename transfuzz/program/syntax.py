"""The statements that all programs are made of. Ops and constructs add their own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from transfuzz.program.known import Known
from transfuzz.program.mesh import Mesh, MeshContext, Spec
from transfuzz.program.names import Def, Result, Use
from transfuzz.program.nodes import Node, option
from transfuzz.program.text.constants import literal
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest
from transfuzz.program.types import OF_PYTHON, DType, Fill, Origin, Type, require

# What a statement comes to: the pytree of values that it defines, and the expression that computes them.
Written = tuple[Any, str]


class Remembering(Node):
    """A node that keeps what traversals have found in it. That is no field, so it is not compared."""

    @cached_property
    def memo(self) -> dict[bool, list[object]]:
        return {}


class Statement(Remembering):
    """Each says for itself how it is typed and written."""

    area: ClassVar[str] = "core"  # the part of JAX, as in `language.py`
    takes_refs: ClassVar[bool] = False
    is_effect: ClassVar[bool] = False  # it matters though it defines nothing
    crosses_examples: ClassVar[bool] = False  # its result differs along a named axis, whatever its operands
    makes_refs: ClassVar[bool] = False
    is_gated: ClassVar[bool] = False  # on a mesh, only JAX knows whether it is valid

    def typecheck(self, known: Known, nest: Nest) -> None:
        """Binds what it defines. Raises `Invalid`."""
        raise NotImplementedError

    def write(self, w: Writer) -> Written:
        raise NotImplementedError

    def functions(self) -> list[tuple["Block", list[Result]]]:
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

    def keeps_varying_types(self, known: Known) -> bool:
        """Whether it is well typed however its values vary over the devices of a mesh."""
        return True

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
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

    def typecheck(self, known: Known, nest: Nest) -> None:
        is_number = self.type.dtype in OF_PYTHON and not self.type.shape
        is_key = self.type.dtype is DType.KEY
        require(not is_key or (self.origin is Origin.JAX and self.type.size), "only JAX makes keys")
        require(self.origin is not Origin.PYTHON or is_number, "Python has no such constant")
        is_weak = is_number and self.origin is not Origin.NUMPY
        known[self.name] = replace(nest.constant(self.type, self.origin), is_weak=is_weak)

    def write(self, w: Writer) -> Written:
        is_whole = w.is_exact and self.type.is_inexact and self.fill not in (Fill.ALL_ZERO, Fill.ALL_ONE)
        fill = Fill.WHOLE if is_whole else self.fill
        return self.name, literal(self.type, self.origin, fill, self.seed, for_model=w.for_model)


@dataclass(frozen=True)
class Operation(Statement):
    """Computes one value."""

    name: Def
    op: str

    @property
    def op_name(self) -> str:
        return self.op


@dataclass(frozen=True)
class Program(Remembering):
    body: Block
    results: tuple[Use, ...]
    x64: bool = option(False)
    flags: tuple[str, ...] = option(())  # such as `jax_enable_checks=True`
    mesh: Mesh | None = option(None)
    old: tuple[str, ...] = ()  # the keys of `OLD_NAMES` that its JAX lacks
    exact: bool = False  # its numbers are small and whole, so that it has no tolerance
