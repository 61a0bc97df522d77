"""Specs, and the `reshard` or `pcast` that goes wherever JAX wants two types to agree."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from transfuzz.constructs.shard_map import Vary
from transfuzz.constructs.sharding import PLACEMENTS, Place, axes_for
from transfuzz.program.mesh import REPLICATED, Names, Spec
from transfuzz.program.names import Use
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
        is_wanted = choose.chance(0.1 if may_pend and name in swarm.reduced else 0.7)
        if dim >= 0 and is_wanted and shape[dim] % mesh.devices([*dims[dim], name]) == 0:
            dims[dim] += (name,)
        else:
            left.append(name)
    pending = tuple(x for x in left if may_pend and x in scope.nest.context.explicit and x in swarm.reduced)
    if pending and choose.chance(0.05):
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

    return (scope.language.has("sharding") and scope.attempt(emit)) or value


def _spec_for(scope: Scope, value: Use, axes: Sequence[str]) -> Spec:
    """Booleans have no sum that could be pending."""
    spec = draw_spec(scope, scope[value].type.shape, axes, may_pend=True)
    return replace(spec, unreduced=()) if scope[value].type.dtype is DType.BOOL else spec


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


def combinable(scope: Scope, a: Use, b: Use) -> tuple[Use, Use]:
    """JAX combines a reduced value only with another, so one that is sure to be replicated is made one."""
    axes = tuple(
        name
        for name in scope.swarm.reduced
        if scope.nest.mesh and name in axes_for("reshard", scope.nest.mesh)
    )
    plain = [scope.spec(x) == REPLICATED for x in (a, b)]
    if not axes or sum(plain) != 1:
        return a, b
    spec = Spec(reduced=axes)
    return (resharded(scope, a, spec), b) if plain[0] else (a, resharded(scope, b, spec))


def replicated(scope: Scope, values: Sequence[Use]) -> list[Use]:
    return list(map(partial(resharded, scope, spec=REPLICATED), values))


def summed(scope: Scope, value: Use, *, to_reduced: bool = False) -> Use:
    """Few ops take a sum that is pending, and what is reduced meets only its like."""
    spec = scope.spec(value)
    if not scope.swarm.reduced or (spec is not None and not spec.unreduced):
        return value
    return resharded(
        scope, value, Spec(spec.dims, spec.reduced + spec.unreduced * to_reduced) if spec else REPLICATED
    )
