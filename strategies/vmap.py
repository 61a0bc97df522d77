"""`jax.vmap`."""

from dataclasses import replace
from typing import TypeVar

from transfuzz.constructs.vmap import AXIS_NAME, Mapped, Stacked, Vmap
from transfuzz.program.syntax import Result, Use
from transfuzz.strategies.arithmetic import draw_collective
from transfuzz.strategies.registry import draws
from transfuzz.strategies.rows import draw_sliceable, is_sliceable
from transfuzz.strategies.scope import DrawBody, Scope, inside

V = TypeVar("V", bound=Vmap)


@draws(Vmap, 2.6, 7)
def draw_vmap(kind: type[Vmap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    return scope.emit(mapping(kind, scope, threads, draw_body))


def mapping(
    kind: type[V], scope: Scope, threads: list[Use], draw_body: DrawBody, length: int | None = None
) -> V:
    """Over an axis of this `length`, or else of any that is short."""
    choose = scope.choose
    first, others = draw_sliceable(scope, threads, length)
    shape = scope[first].type.shape
    axis = choose.one_of([axis for axis, each in enumerate(shape) if is_sliceable(each, length)])
    size = shape[axis]
    args = [Mapped(scope.param(), first, axis)]
    passed, closure = scope.route(others)
    for value in passed:
        axes = [axis for axis, each in enumerate(scope[value].type.shape) if each == size]
        args.append(
            Mapped(scope.param(), value, choose.one_of(axes) if axes and choose.chance(0.4) else None)
        )
    may_name = size > 0 and not any(trace.named for trace in scope.nest.traces)
    named = may_name and (choose.chance(0.5) if length else scope.odd(AXIS_NAME, 0.35))
    header = kind(args=tuple(choose.shuffled(args)), named=named, **scope.manners())
    inner = scope.enter(header, cost=max(size, 1) * (2 if named else 1))
    results = draw_body(inner, inside(header, closure))
    if named:
        results[0] = draw_collective(inner, results[0])
    outputs = []
    for result in results:
        axis = choose.between(0, len(scope[result].type.shape)) if choose.chance(0.3) else 0
        unmapped = inner.nest.traces[-1] not in scope[result].owners and choose.chance(0.5)
        outputs.append(Stacked(scope.name(), Result(result.id), None if unmapped else axis))
    return replace(header, body=inner.block(), outputs=tuple(outputs))
