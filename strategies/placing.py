"""Specs, and the `reshard` or `pcast` that goes wherever JAX wants two types to agree."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from transfuzz.constructs.shard_map import Vary
from transfuzz.constructs.sharding import PLACEMENTS, Place, axes_for
from transfuzz.program.mesh import REPLICATED, Names, Spec
from transfuzz.program.syntax import Use
from transfuzz.program.types import DType, Shape
from transfuzz.strategies.scope import Scope


def draw_spec(scope: Scope, shape: Shape, axes: Sequence[str], *, may_pend: bool = False) -> Spec:
    """Mostly an axis of the mesh goes with one dimension throughout a program, counted from the last,
    since JAX refuses to combine values that disagree on that.
    """
    choose, swarm, mesh = scope.choose, scope.swarm, scope.nest.context.mesh
    dims: list[Names] = [()] * len(shape)
    left = []
    for name in axes:
        dim = len(shape) - 1 - (choose.between(0, 2) if choose.chance(0.1) else swarm.homes[name])
        if dim >= 0 and choose.chance(0.75) and shape[dim] % mesh.devices([*dims[dim], name]) == 0:
            dims[dim] += (name,)
        else:
            left.append(name)
    pending = tuple(x for x in left if may_pend and x in scope.nest.context.explicit and x in swarm.reduced)
    if pending and choose.chance(0.1):
        return Spec(tuple(dims), unreduced=pending)
    return Spec(tuple(dims), reduced=pending)


def resharded(scope: Scope, value: Use, spec: Spec) -> Use:
    if scope.spec(value) == spec:
        return value
    return scope.emit(Place(scope.name(), "reshard", value, spec))[0]


def placed_anew(scope: Scope, value: Use, op: str | None = None) -> Use:
    def emit() -> Use:
        chosen = op or (PLACEMENTS[0] if scope.nest.context.explicit else PLACEMENTS[1])
        spec = _spec_for(scope, value, axes_for(chosen, scope.nest.context))
        return scope.emit(Place(scope.name(), chosen, value, spec))[0]

    return scope.attempt(emit) or value


def _spec_for(scope: Scope, value: Use, axes: Sequence[str]) -> Spec:
    type = scope[value].type
    return draw_spec(scope, type.shape, axes, may_pend=type.dtype is DType.FLOAT)


def stated(scope: Scope, value: Use, *, without: Names = (), dim: int | None = None, over: Names = ()) -> Use:
    """With a sharding that is known, and names none of `without`, but for `over` at `dim`."""
    if not scope.nest.mesh or not scope.nest.mesh.explicit:
        return value
    spec = scope.spec(value)
    if spec is None:
        spec = replace(_spec_for(scope, value, axes_for("reshard", scope.nest.mesh)), unreduced=())
    spec = spec.over({*spec.axes} - {*without, *over})
    return resharded(scope, value, spec if dim is None else spec.without_dim(dim).with_dim(dim, over))


def varied(scope: Scope, value: Use) -> Use:
    context = scope.nest.mesh
    if not context or scope.checker.placed.varies(value, context):
        return value
    return scope.emit(Vary(scope.name(), value, context.varying))[0]


def settled(scope: Scope, value: Use) -> Use:
    """In a type that another value can be given."""
    return varied(scope, stated(scope, value))


def like(scope: Scope, value: Use, other: Use, *, cotangent: bool = False) -> Use:
    """`other` is settled."""
    spec = scope.spec(other) or REPLICATED
    return varied(scope, resharded(scope, value, spec.cotangent if cotangent else spec))


def replicated(scope: Scope, values: Sequence[Use]) -> list[Use]:
    return list(map(partial(resharded, scope, spec=REPLICATED), values))


def summed(scope: Scope, value: Use) -> Use:
    """Few ops take a sum that is pending."""
    spec = scope.spec(value)
    if not scope.swarm.reduced or (spec is not None and not spec.unreduced):
        return value
    return resharded(scope, value, replace(spec, unreduced=()) if spec else REPLICATED)
