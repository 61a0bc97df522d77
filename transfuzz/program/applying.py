"""The value of a constant, and of an op in the table."""

from typing import TYPE_CHECKING

from transfuzz import ops
from transfuzz.program.syntax import Apply
from transfuzz.program.traces import Kind, Nest, Refused, Value
from transfuzz.program.types import SCALAR, DType, Origin, Type, require

if TYPE_CHECKING:
    from transfuzz.program.typecheck import Checker


def constant(type: Type, origin: Origin, nest: Nest) -> Value:
    is_default = type.dtype not in (DType.HALF, DType.INT8)
    require(origin is not Origin.PYTHON or (is_default and not type.shape), "Python has no such constant")
    return Value(type, nest.owners([]) if origin is Origin.JAX else frozenset(), origin=origin)


def applied(node: Apply, known: "Checker", nest: Nest) -> Value:
    op, inputs = ops.OPS[node.op], [known[operand] for operand in node.operands]
    types = [value.type for value in inputs]
    if isinstance(op, ops.Elementwise) and any(type.dtype is DType.HALF for type in types):
        # Only a Python scalar is sure to be weakly typed, and so to take the precision of the others.
        types = [
            Type(DType.HALF) if (v.origin, v.type) == (Origin.PYTHON, SCALAR) else v.type for v in inputs
        ]
    result = ops.result_type(node.op, types, (*([] if node.shape is None else [node.shape]), *node.options))
    if node.out_sharding is not None:
        require(op.shardable and nest.context.explicit, "it takes no out_sharding")
        nest.context.allow(node.out_sharding, nest.context.explicit)
        node.out_sharding.block(result.shape, nest.context.mesh)
    with known.acceptance():
        _accept(op, inputs, nest)
    keeps_tangent = result.is_inexact and op.smooth
    surely = frozenset(trace for value in inputs for trace in value.surely if keeps_tangent)
    origin = Origin.JAX if op.converts else inputs[0].passed_origin
    return Value(result, nest.owners(inputs), surely, origin)


def _accept(op: ops.Op, inputs: list[Value], nest: Nest) -> None:
    if not op.differentiable and nest.perturbing(value for value in inputs if value.type.is_inexact):
        raise Refused(f"{op.name} has no derivative")
    if not op.batchable and nest.of_kind(Kind.BATCHING):
        raise Refused(f"{op.name} has no batching rule")
    if not op.smooth and nest.of_kind(Kind.SOLVING):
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
