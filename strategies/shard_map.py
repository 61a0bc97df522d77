"""`jax.shard_map`."""

from collections.abc import Sequence
from dataclasses import replace

from transfuzz.constructs.shard_map import PARTLY_MANUAL, Assembled, BlockMap, Split, Vary
from transfuzz.constructs.sharding import has_no_mesh
from transfuzz.program.mesh import REPLICATED, Names, Spec
from transfuzz.program.names import Result, Use
from transfuzz.program.old_names import PCAST
from transfuzz.program.traces import Nest, Value
from transfuzz.program.types import DType, Type
from transfuzz.strategies.collectives import draw_collective
from transfuzz.strategies.placing import draw_spec, resharded
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside


def _has_free_axes(nest: Nest, threads: Sequence[Value]) -> bool:
    return bool(nest.mesh and nest.mesh.free and (nest.mesh.mesh.is_set or not nest.mesh.manual))


@draws(BlockMap, 0.8, 1.5, cost=4, fits=_has_free_axes)
def draw_shard_map(kind: type[BlockMap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose, context = scope.choose, scope.nest.context
    chosen, others = choose.split(context.free, 0.6, at_least=1)
    axes = tuple(name for name in context.free if name in chosen)
    partly = bool(context.manual) or (
        bool(others or context.mapped) and scope.has(PARTLY_MANUAL) and choose.chance(0.6)
    )
    check_vma = bool(context.varying) if context.manual else choose.chance(0.8 if scope.has(PCAST) else 0.5)
    may_capture = has_no_mesh if context.explicit else lambda value: True
    passed, closure = scope.route(threads, at_least=1, may_capture=may_capture)
    args = tuple(_split(scope, value, axes, check_vma) for value in passed)
    header = kind(axes=axes, args=args, partly=partly, check_vma=check_vma, **scope.common_options(kind))
    inner = scope.enter(header, cost=4 * context.mesh.devices(axes), may_capture=may_capture)
    results = draw_body(inner, inside(header, closure))
    outputs = tuple(_assembled(scope, inner, header, value) for value in results)
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def _split(scope: Scope, value: Use, axes: Names, check_vma: bool) -> Split:
    """As it is sharded already, if that will do."""
    type, explicit, known = scope[value].type, scope.nest.context.explicit, scope.spec(value)
    spec = draw_spec(scope, type.shape, axes, may_pend=check_vma)
    if known and known.axes and {*known.axes} <= {*axes} and scope.choose.chance(0.7):
        spec = known
    spec = Spec(spec.dims, spec.reduced if check_vma else ())
    return Split(scope.param(), resharded(scope, value, spec.over(explicit)), spec)


def _assembled(scope: Scope, inner: Scope, header: BlockMap, value: Use) -> Assembled:
    choose, explicit = scope.choose, scope.nest.context.explicit

    def varying() -> list[str]:
        return [axis.name for axis in inner.nest.axes if axis.trace in inner[value].owners]

    if varying() and choose.chance(0.15 if inner[value].type.shape else 0.7):
        value = draw_collective(inner, value, choose.one_of(["psum", "pmean"]), tuple(varying()))
    if varying() and not inner[value].type.shape:
        value = inner.convert(value, Type(inner[value].type.dtype, (1,)))
    value = resharded(inner, value, REPLICATED)
    pending = tuple(name for name in header.axes if name in explicit and name in scope.swarm.reduced)
    if not (pending and header.check_vma and inner[value].type.dtype is DType.FLOAT and choose.chance(0.2)):
        pending = ()
    if pending or any(arg.spec.reduced for arg in header.args):
        if not inner[value].type.shape:
            value = inner.convert(value, Type(inner[value].type.dtype, (1,)))
        [value] = inner.emit(Vary(inner.name(), value, inner.nest.context.varying, pending))
    dims: list[Names] = [()] * len(inner[value].type.shape)
    for name in header.axes:
        if name not in pending and dims and (name in varying() or choose.chance(0.1)):
            dims[max(0, len(dims) - 1 - scope.swarm.homes[name])] += (name,)
    return Assembled(scope.name(), Result(value.id), Spec(tuple(dims), unreduced=pending))
