"""The type of each output of each construct, and whether it is sure to be a JAX array."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.check.bindings import Bindings
from transfuzz.program.check.entering import batch_size
from transfuzz.program.traces import Nest, Value
from transfuzz.program.types import FLOAT, INEXACT, REAL, SCALAR, DType, Origin, Type, require

Outputs = list[tuple[s.Def, Value]]


def outputs(node: s.Construct, known: Bindings, inner: Nest) -> Outputs:
    match node:
        case s.Call():
            return _call(node, known)
        case s.Custom():
            return [(out.name, Value(known.type(out.value))) for out in node.outputs]
        case s.Vmap():
            return _vmap(node, known, inner)
        case s.NewRef():
            finals = [(arg.final, _array(known.type(arg.value))) for arg in node.args if arg.final]
            return finals + [(out.name, known[out.value]) for out in node.outputs]
        case s.Jacobian():
            return _jacobian(node, known)
        case s.Vjp():
            require(node.outputs, "a vjp has outputs")
            origin = _directions(known, [(out.cotangent, out.value) for out in node.outputs])
            pulled = [(arg.gradient, Value(known.type(arg.value), origin=origin)) for arg in node.args]
            return pulled + [(out.name, known[out.value]) for out in node.outputs]
        case s.LinearTranspose():
            _directions(known, [(node.cotangent, node.result)])
            require(known[node.result].is_linear, "the result is not linear")
            require(all(x.type.dtype is DType.FLOAT for x in known.passed(node.args)), "it takes real arrays")
            return [(arg.gradient, Value(known.type(arg.value))) for arg in node.args]
        case s.Jvp():
            require(all(known.type(out.value).is_inexact for out in node.outputs), "an integer's tangent")
            origin = _directions(known, [(arg.tangent, arg.value) for arg in node.args])
            pushed = [(out.tangent, Value(known.type(out.value), origin=origin)) for out in node.outputs]
            return pushed + [(out.name, known[out.value]) for out in node.outputs]
        case s.Scan():
            require(node.length >= 0 and node.unroll > 0, "a negative count")
            return _states(known, node.states) + _rows(known, node.args, node.outputs, node.length)
        case s.Map():
            require(node.args, "a map has xs")
            length = known.type(node.args[0].value).shape[0]
            require(node.batch_size is None or 0 < node.batch_size <= length, "a batch of nothing")
            return _rows(known, node.args, node.outputs, length)
        case s.Loop():
            bounds = [known.type(bound) for bound in (node.start, node.stop) if bound]
            require(set(bounds) == {Type(DType.INT)}, "a loop's bounds are integers")
            return _states(known, node.states)
        case s.Cond():
            is_switch = isinstance(node, s.Switch)
            require(not isinstance(node, s.Switch) or len(set(node.branches)) == 2, "a branch is not used")
            require(
                known.type(node.predicate) == Type(DType.INT if is_switch else DType.BOOL), "bad predicate"
            )
            require(
                all(known.type(o.value) == known.type(o.otherwise) for o in node.outputs), "branches differ"
            )
            return [(out.name, _array(known.type(out.value))) for out in node.outputs]
        case s.Odeint():
            require(node.points > 1, "disable_jit refuses a single time point")
            states = _states(known, node.states)
            require(
                all(x.type.size and x.type.dtype in INEXACT - {DType.HALF} for _, x in states), "bad state"
            )
            return [(name, _array(state.type.with_axis(0, node.points))) for name, state in states]
        case s.Driven():
            return _driven(node, known)
    raise TypeError(node)


def _array(type: Type) -> Value:
    return Value(type, origin=Origin.JAX)


def _call(node: s.Call, known: Bindings) -> Outputs:
    require(all(x.origin is Origin.PYTHON for x in known.passed(node.static)), "it is not hashable")
    require(not node.static or isinstance(node, s.Jit | s.Checkpoint), "it has no static arguments")
    if isinstance(node, s.Jit) and node.donates:
        is_first = node.args and node.takes is s.Packing.PLAIN
        require(is_first and known.type(node.args[0].value).is_inexact, "there is nothing to donate")
    origin = Origin.JAX if isinstance(node, s.Jit) else None
    return [(out.name, Value(known.type(out.value), origin=origin)) for out in node.outputs]


def _vmap(node: s.Vmap, known: Bindings, inner: Nest) -> Outputs:
    size, results = batch_size(node, known), []
    for out in node.outputs:
        value = known[out.value]
        if out.axis is None:
            require(inner.traces[-1] not in value.owners, "a batched output needs an axis")
        else:
            value = replace(value, type=value.type.with_axis(out.axis, size))
        results.append((out.name, value))
    return results


def _jacobian(node: s.Jacobian, known: Bindings) -> Outputs:
    loss, aux = known[node.loss], [(out.name, known[out.value]) for out in node.aux]
    if isinstance(node, s.Grad):
        require(loss.type.dtype in REAL and not loss.type.shape, "the loss is not a real scalar")
        gradients = [(arg.gradient, _array(known.type(arg.value))) for arg in node.args]
        return gradients + aux + ([(node.value, loss)] if node.value else [])
    types = [known.type(arg.value) for arg in node.args]
    require(all(x.dtype in FLOAT and x.size for x in [loss.type, *types]), "a Jacobian is of real arrays")
    order = 2 if isinstance(node, s.Hessian) else 1
    require(order == 1 or (len(types) == 1 and node.takes is s.Packing.PLAIN), "a Hessian of one array")
    return [
        (arg.gradient, Value(Type(DType.FLOAT, loss.type.shape + type.shape * order)))
        for arg, type in zip(node.args, types, strict=True)
    ] + [(name, Value(value.type)) for name, value in aux]


def _directions(known: Bindings, pairs: Sequence[tuple[s.Use | None, s.Use]]) -> Origin | None:
    """Checks tangents or cotangents against their primals. One may come out again as it went in."""
    require(all(known.type(primal).is_inexact for _, primal in pairs), "an integer's tangent")
    given = [(known[direction], known[primal]) for direction, primal in pairs if direction]
    require(all(direction.type == primal.type for direction, primal in given), "a tangent of another type")
    return Origin.JAX if all(direction.origin is Origin.JAX for direction, _ in given) else None


def _states(known: Bindings, states: Sequence[s.State]) -> Outputs:
    require(all(known.type(x.update) == known.type(x.value) for x in states), "a state changes its type")
    return [(state.name, _array(known.type(state.value))) for state in states]


def _rows(known: Bindings, xs: Iterable[s.Arg], ys: Iterable[s.Output], length: int) -> Outputs:
    require(all(x.type.shape[0] == length for x in known.passed(xs)), "xs of other length")
    return [(y.name, _array(known.type(y.value).with_axis(0, length))) for y in ys]


def _driven(node: s.Driven, known: Bindings) -> Outputs:
    operand, drive = known.type(node.operand), known.type(node.drive)
    require(operand.dtype is DType.FLOAT and drive in (SCALAR, operand), "the drive does not fit")
    if isinstance(node, s.AssociativeScan):
        operand.without_axis(node.axis)
        require(drive == SCALAR and operand.size and node.op in ("add", "multiply"), "it is not associative")
    aux = [(x.name, Value(known.type(x.value))) for x in node.aux] if isinstance(node, s.CustomRoot) else []
    return [(node.name, Value(operand)), *aux]
