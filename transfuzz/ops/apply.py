"""The statement that applies an op which the model knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from transfuzz.ops.meanings.elementwise import ARITHMETIC
from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.meanings.op import Elementwise, Op
from transfuzz.ops.meanings.result_types import result_type
from transfuzz.program.known import Known
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Use
from transfuzz.program.nodes import choice, option
from transfuzz.program.syntax import Operation, Written
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import HALVES, SCALAR, DType, Origin, Shape, Type, require


@dataclass(frozen=True)
class Apply(Operation):
    op: str = choice(tries=["sum", "sin", "add"])
    operands: tuple[Use, ...] = field()  # type: ignore[misc]  # mypy takes any `choice` for a default
    shape: Shape | None = None  # for the ops that are told the shape of their result
    options: tuple[Any, ...] = ()  # the other static arguments: numbers, strings and tuples of those
    out_sharding: Spec | None = option(None)

    is_gated = True

    @property
    def _static(self) -> tuple[Any, ...]:
        return self.options if self.shape is None else (self.shape, *self.options)

    def typecheck(self, known: Known, nest: Nest) -> None:
        op, inputs = OPS[self.op], [known[operand] for operand in self.operands]
        types = [value.type for value in inputs]
        if isinstance(op, Elementwise) and (
            half := next((x.dtype for x in types if x.dtype in HALVES), None)
        ):
            # Only a Python scalar is sure to be weakly typed, and so to take the precision of the others.
            types = [Type(half) if (v.origin, v.type) == (Origin.PYTHON, SCALAR) else v.type for v in inputs]
        result = result_type(self.op, types, self._static)
        if self.out_sharding is not None:
            require(op.shardable and nest.context.explicit, "it takes no out_sharding")
            nest.context.allow(self.out_sharding, nest.context.explicit)
            self.out_sharding.block(result.shape, nest.context.mesh)
        with known.acceptance():
            _accept(op, inputs, nest)
        keeps_tangent = result.is_inexact and op.smooth
        surely = frozenset(trace for value in inputs for trace in value.surely if keeps_tangent)
        origin = Origin.JAX if op.converts else inputs[0].passed_origin
        known[self.name] = Value(result, nest.owners(inputs), surely, origin, _is_weak(op, inputs))

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {} if self.out_sharding is None else {self.name.id: self.out_sharding}

    def write(self, w: Writer) -> Written:
        op = OPS[self.op]
        arguments = [*map(w.show, self.operands), *(repr(each).replace("'", '"') for each in self._static)]
        if w.for_model:
            return self.name, op.spell_for_model(arguments)
        text = op.spell(arguments, self.options, w.type(self.name))
        if self.out_sharding is not None and w.mesh:
            text = f"{text.removesuffix(')')}, out_sharding={self.out_sharding})"
        return self.name, text


def _is_weak(op: Op, inputs: list[Value]) -> bool | None:
    """JAX's rules of promotion say so for arithmetic within one dtype."""
    known = {value.is_weak for value in inputs}
    if op not in ARITHMETIC or op.gives or len({value.type.dtype for value in inputs}) > 1:
        return None
    return False if False in known else True if known == {True} else None


def _accept(op: Op, inputs: list[Value], nest: Nest) -> None:
    if not op.differentiable and nest.perturbing(value for value in inputs if value.type.is_inexact):
        raise Refused(f"{op.name} has no derivative")
    if not op.batchable and nest.of_kind(TraceKind.BATCHING):
        raise Refused(f"{op.name} has no batching rule")
    if not op.smooth and nest.of_kind(TraceKind.SOLVING):
        raise Refused("dynamics that jump have no derivative that solvers agree on")
    if any(linear := [value.is_linear for value in inputs]):
        match op.name:
            case "add" | "subtract":
                is_linear = all(linear)
            case "multiply":
                is_linear = not all(linear) and all(value.type.dtype is DType.FLOAT for value in inputs)
            case _:
                is_linear = op.linear and not any(linear[1:])
        if not is_linear:
            raise Refused("what is transposed is not linear")
