"""`jax.vmap`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from transfuzz.constructs.vmap import AXIS_NAME, SPMD, Mapped, Stacked, Vmap
from transfuzz.program.mesh import Names
from transfuzz.program.names import Result, Use
from transfuzz.program.traces import Value
from transfuzz.strategies.collectives import draw_collective
from transfuzz.strategies.placing import stated
from transfuzz.strategies.registry import draws
from transfuzz.strategies.rows import draw_sliceable, is_sliceable
from transfuzz.strategies.scope import DrawBody, Scope, inside

V = TypeVar("V", bound=Vmap)


@draws(Vmap, 2.6, 7)
def draw_vmap(kind: type[Vmap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    ref_args = () if scope.nest.mesh else scope.ref_args(lambda type: bool(type.shape and type.size))
    if not ref_args:
        return scope.emit(mapping(kind, scope, threads, draw_body))
    shape = scope[ref_args[0].value].type.shape
    axis = scope.choose.between(0, len(shape) - 1)
    ref = Mapped(ref_args[0].param, ref_args[0].value, axis if scope.choose.chance(0.9) else None)
    return scope.emit(mapping(kind, scope, threads, draw_body, shape[axis], refs=[ref]))


def mapping(
    kind: type[V],
    scope: Scope,
    threads: list[Use],
    draw_body: DrawBody,
    length: int | None = None,
    *,
    refs: Sequence[Mapped] = (),
    may_capture: Callable[[Value], bool] = lambda value: True,
    **options: Any,
) -> V:
    """Over an axis of this `length`, or else of any that is short."""
    choose = scope.choose
    first, others = draw_sliceable(scope, threads, length)
    shape = scope[first].type.shape
    axis = choose.one_of([axis for axis, each in enumerate(shape) if is_sliceable(each, length)])
    size = shape[axis]
    over, spmd = _draw_mesh_axes(scope, first, axis)
    hidden = tuple(name for name in over if name in scope.nest.context.explicit)
    args = [Mapped(scope.param(), stated(scope, first, dim=axis, over=hidden), axis), *refs]
    passed, closure = scope.route(others, may_capture=may_capture)
    closure = [stated(scope, value, without=hidden) if hidden else value for value in closure]
    for value in passed:
        axes = [axis for axis, each in enumerate(scope[value].type.shape) if each == size]
        dim = choose.one_of(axes) if axes and choose.chance(0.7 if refs else 0.4) else None
        if hidden or dim is not None:
            value = stated(scope, value, without=hidden, dim=dim, over=hidden)
        args.append(Mapped(scope.param(), value, dim))
    may_name = size > 0 and not (over or options) and not any(trace.named for trace in scope.nest.traces)
    named = may_name and (choose.chance(0.5) if length and not refs else scope.odd(AXIS_NAME, 0.35))
    header = kind(
        args=tuple(choose.shuffled(args)),
        named=named,
        over=over,
        spmd=spmd,
        **scope.common_options(kind) | options,
    )
    inner = scope.enter(header, cost=max(size, 1) * (2 if named else 1), may_capture=may_capture)
    results = draw_body(inner, inside(header, closure))
    if named:
        results[0] = draw_collective(inner, results[0])
    outputs = []
    for result in results:
        axis = choose.between(0, len(scope[result].type.shape)) if choose.chance(0.3) else 0
        unmapped = inner.nest.traces[-1] not in scope[result].owners and choose.chance(0.5)
        outputs.append(Stacked(scope.name(), Result(result.id), None if unmapped else axis))
    return replace(header, body=inner.block(), outputs=tuple(outputs))


def _draw_mesh_axes(scope: Scope, mapped: Use, dim: int) -> tuple[Names, bool]:
    """Those that shard the mapped dimension, and whether `spmd_axis_name` names them."""
    choose, context = scope.choose, scope.nest.mesh
    if not context:
        return (), False
    size, spec = scope[mapped].type.shape[dim], scope.spec(mapped)
    over = spec.at(dim) if spec else ()
    fitting = [name for name in context.free if size and size % context.mesh.sizes[name] == 0]
    if not over and fitting and choose.chance(0.6):
        over = (choose.one_of(fitting),)
    if not over:
        return (), False
    spmd = scope.has(SPMD) and (over[0] not in context.explicit or choose.chance(0.15))
    return over if spmd or over[0] in context.explicit else (), spmd
