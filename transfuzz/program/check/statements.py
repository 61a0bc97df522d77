"""The value of each kind of statement that holds no function."""

from dataclasses import replace

from transfuzz.program import ops
from transfuzz.program.check.bindings import Bindings
from transfuzz.program.syntax import Apply, Collective
from transfuzz.program.traces import Kind, Nest, Refused, Value
from transfuzz.program.types import SCALAR, DType, IllTyped, Origin, Type, require

COLLECTIVES = "psum", "pmean", "all_gather", "ppermute", "axis_index"


def constant(type: Type, origin: Origin, nest: Nest) -> Value:
    is_default = type.dtype not in (DType.HALF, DType.INT8)
    require(origin is not Origin.PYTHON or (is_default and not type.shape), "Python has no such constant")
    return Value(type, nest.owners([]) if origin is Origin.JAX else frozenset(), origin=origin)


def applied(node: Apply, known: Bindings, nest: Nest) -> Value:
    op, inputs = ops.OPS[node.op], [known[operand] for operand in node.operands]
    types = [value.type for value in inputs]
    if isinstance(op, ops.Elementwise) and any(type.dtype is DType.HALF for type in types):
        # Only a Python scalar is sure to be weakly typed, and so to take the precision of the others.
        types = [
            Type(DType.HALF) if (v.origin, v.type) == (Origin.PYTHON, SCALAR) else v.type for v in inputs
        ]
    result = ops.result_type(node.op, types, (*([] if node.shape is None else [node.shape]), *node.options))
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
            raise Refused("linear_transpose is given a function that is not linear")


def collective(node: Collective, known: Bindings, nest: Nest) -> Value:
    if nest.axis is None:
        raise IllTyped("a collective needs a named axis, whose examples all reach it")
    operand = known[node.operand]
    require(node.op in COLLECTIVES and operand.type.dtype is DType.FLOAT, "no such collective")
    require(not operand.is_linear, "collectives are not transposed directly")
    value = Value(operand.type, nest.owners([operand]) | {nest.axis.trace})
    return replace(value, type=value.type.with_axis(0, nest.axis.size)) if node.op == "all_gather" else value
