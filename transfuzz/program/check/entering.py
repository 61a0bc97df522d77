"""The traces that each construct puts around its function, and the params that it binds there."""

from collections.abc import Iterable
from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.check import refs
from transfuzz.program.check.acceptance import is_traced_first
from transfuzz.program.check.bindings import Bindings
from transfuzz.program.traces import Axis, Kind, Nest, Refused, Trace, Value
from transfuzz.program.types import SCALAR, DType, Type, require

# All the examples of a `vmap` around these run the same statements, in the same order and underived.
_IN_STEP = s.Jit, s.Checkpoint, s.Vmap, s.Scan, s.Map, s.NewRef


def enter(node: s.Construct, known: Bindings, nest: Nest) -> Nest:
    """Binds the params of `node`, whose body may still be missing, and gives the traces around that."""
    nest = refs.in_reach(node, known, nest)
    if type(node) not in _IN_STEP:
        nest = replace(nest, axis=None)
    match node:
        case s.Call() | s.Cond():
            inner = (nest.push(Kind.BATCHING) if isinstance(node, s.CustomVmap) else nest).push(Kind.STAGING)
            _bind(known, node.args, _new(inner, nest))
            _bind(known, node.static if isinstance(node, s.Call) else ())
        case s.Vmap():
            inner = _enter_vmap(node, known, nest)
        case s.NewRef():
            inner = refs.enter(node, known, nest)
        case s.Jacobian() | s.Vjp() | s.Jvp() | s.LinearTranspose():
            require(node.args, "a derivative has arguments")
            require(all(x.type.is_inexact for x in known.passed(node.args)), "integers have no derivatives")
            inner = _differentiating(node, nest)
            _bind(known, node.args, _new(inner, nest))
            _bind(known, node.fixed if isinstance(node, s.Jacobian) else ())
        case s.Map():
            inner = (nest.push(Kind.BATCHING) if node.batch_size else nest).push(Kind.STAGING)
            _bind(known, node.args, _new(inner, nest), axis=0)
        case s.Scan():
            inner = nest.push(Kind.STAGING)
            _bind(known, node.args, _new(inner, nest), axis=0)
            _bind_states(known, node.states, inner)
        case s.Loop():
            inner = nest.push(Kind.STAGING)
            _bind_states(known, node.states, inner)
            bounds = [known[bound] for bound in (node.start, node.stop) if bound]
            # Once its predicate is batched, so is all that a loop carries.
            known[node.counter] = Value(Type(DType.INT), inner.owners(bounds))
        case s.Odeint():
            adjoint = nest.push(Kind.REVERSE, hoists=True) if nest.derivatives else nest
            inner = adjoint.push(Kind.SOLVING).push(Kind.STAGING)
            _bind(known, node.args, inner.traces[-1:])
            _bind_states(known, node.states, inner)
            known[node.time] = Value(SCALAR, inner.carried)
        case s.AssociativeScan():
            inner = nest
        case s.Driven():
            implicit = nest.push(Kind.FORWARD, hoists_arrays=True, splits=True) if nest.derivatives else nest
            inner = implicit.push(Kind.STAGING)
        case s.Custom():
            inner = _enter_custom(node, known, nest)
        case _:
            raise TypeError(node)
    return inner


def _new(inner: Nest, outer: Nest) -> tuple[Trace, ...]:
    return inner.traces[len(outer.traces) :]


def _bind(known: Bindings, args: Iterable[s.Arg], own: Iterable[Trace] = (), axis: int | None = None) -> None:
    """Binds params as tracers of their `own` traces, or as they came."""
    for arg in args:
        value = known[arg.value]
        known[arg.param] = Value(
            value.type if axis is None else value.type.without_axis(axis),
            value.owners.union(own),
            value.surely | {trace for trace in own if trace.differentiates},
            value.passed_origin,
        )


def _bind_states(known: Bindings, states: Iterable[s.State], inner: Nest) -> None:
    for state in states:
        start = known[state.value]
        known[state.param] = Value(start.type, start.owners | inner.carried)


def _enter_vmap(node: s.Vmap, known: Bindings, nest: Nest) -> Nest:
    has_name = node.named or isinstance(node, s.ShardMap)  # the axis of a mesh always has one
    around = nest.push(Kind.STAGING, on_devices=True) if isinstance(node, s.OnDevices) else nest
    inner = around.push(Kind.BATCHING, named=has_name)
    for arg in node.args:
        _bind(known, [arg], _new(around if arg.axis is None else inner, nest), arg.axis)
    require(not has_name or not any(trace.named for trace in nest.traces), "only one axis has a name")
    size = batch_size(node, known)
    if isinstance(node, s.OnDevices):
        require(size == s.DEVICES, "each device has one example")
        with known.acceptance():
            if any(trace.on_devices for trace in nest.traces):
                raise Refused("the devices are taken")
    require(size or not node.named, "an axis with a name is not empty")
    return replace(inner, axis=Axis(inner.traces[-1], size)) if node.named else inner


def batch_size(node: s.Vmap, known: Bindings) -> int:
    sizes = {known.type(arg.value).shape[arg.axis] for arg in node.args if arg.axis is not None}
    require(len(sizes) == 1, "a vmap maps axes of one size")
    return sizes.pop()


def _differentiating(node: s.Construct, nest: Nest) -> Nest:
    match node:
        case s.Hessian():
            return nest.push(Kind.FORWARD).push(Kind.REVERSE)
        case s.Jvp() | s.Jacfwd():
            return nest.push(Kind.FORWARD, splits=isinstance(node, s.Linearize))
        case s.LinearTranspose():
            return nest.push(Kind.REVERSE, linear=True).push(Kind.STAGING)
        case _:
            return nest.push(Kind.REVERSE)


def _enter_custom(node: s.Custom, known: Bindings, nest: Nest) -> Nest:
    """Its rule differentiates the body once more, in a mode of its own."""
    require(node.args, "a custom function has arguments")
    inner = nest
    if is_traced_first(node, known.flags):
        inner = inner.push(Kind.STAGING)
    if isinstance(node, s.CustomGradient) or nest.perturbing(known.passed(node.args)):
        inner = inner.push(Kind.FORWARD if isinstance(node, s.CustomJvp) else Kind.REVERSE)
    for arg in node.args:
        value = known[arg.value]
        known[arg.param] = Value(value.type, inner.owners([value]).union(_new(inner, nest)))
    _bind(known, node.nondiff)
    return inner
