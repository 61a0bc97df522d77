"""`jit`, `vmap` and the derivatives."""

from dataclasses import replace

from transfuzz.program.syntax import (
    Dual,
    Grad,
    Jit,
    Jvp,
    Mapped,
    Pulled,
    Pushed,
    Result,
    Stacked,
    Use,
    Vjp,
    Vmap,
    Wrt,
)
from transfuzz.program.types import Type
from transfuzz.strategies.arithmetic import combine, to_scalar
from transfuzz.strategies.scope import DrawBody, Scope, inside

DERIVATIVE_COST = 3


def draw_jit(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads)
    header = Jit(args=scope.args(passed), takes=scope.draw_packing(), returns=scope.draw_packing())
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def draw_vmap(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    first, others = draw_sliceable(scope, threads)
    axis = choose.between(0, len(scope[first].type.shape) - 1)
    size = scope[first].type.shape[axis]
    args = [Mapped(scope.param(), first, axis)]
    passed, closure = scope.route(others)
    for value in passed:
        axes = [axis for axis, length in enumerate(scope[value].type.shape) if length == size]
        args.append(
            Mapped(scope.param(), value, choose.one_of(axes) if axes and choose.chance(0.4) else None)
        )
    header = Vmap(args=tuple(choose.shuffled(args)), takes=scope.draw_packing(), returns=scope.draw_packing())
    inner = scope.enter(header, cost=size)
    outputs = []
    for result in draw_body(inner, inside(header, closure)):
        axis = choose.between(0, len(scope[result].type.shape)) if choose.chance(0.3) else 0
        unmapped = inner.nest.traces[-1] not in scope[result].owners and choose.chance(0.5)
        outputs.append(Stacked(scope.name(), Result(result.id), None if unmapped else axis))
    return scope.emit(replace(header, body=inner.block(), outputs=tuple(outputs)))


def draw_sliceable(scope: Scope, threads: list[Use]) -> tuple[Use, list[Use]]:
    """A value with an axis, which is a thread or a new constant, and the threads that go on beside it."""
    threads = scope.choose.shuffled(threads)
    arrays = [value for value in threads if scope[value].type.shape]
    if arrays and (len(threads) > 2 or scope.choose.chance(0.7)):
        threads.remove(arrays[0])
        return arrays[0], threads
    element = scope.draw_type()
    return scope.constant(Type(element.dtype, (scope.draw_size(), *element.shape[:1]))), threads


def draw_grad(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, others = scope.route(threads, at_least=1)
    fixed, closure = scope.choose.split(others, 0.3)
    args = _wrt(scope, perturbed)
    header = Grad(
        args=args, fixed=scope.args(fixed), loss=Result(args[0].param.id), takes=scope.draw_packing()
    )
    inner = scope.enter(header, DERIVATIVE_COST)
    loss = combine(inner, [to_scalar(inner, result) for result in draw_body(inner, inside(header, closure))])
    value = scope.name() if scope.choose.chance(0.35) else None
    return scope.emit(replace(header, body=inner.block(), loss=Result(loss.id), value=value))


def draw_vjp(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, closure = scope.route(threads, at_least=1)
    header = Vjp(args=_wrt(scope, perturbed), takes=scope.draw_packing(), returns=scope.draw_packing())
    inner = scope.enter(header, DERIVATIVE_COST)
    outputs = tuple(
        Pulled(scope.name(), Result(result.id), _draw_direction(scope, threads, scope[result].type))
        for result in draw_body(inner, inside(header, closure))
    )
    scope.emit(replace(header, body=inner.block(), outputs=outputs))
    primals, _ = scope.choose.split([Use(out.name.id) for out in outputs], 0.4)
    return [Use(arg.gradient.id) for arg in header.args] + primals


def draw_jvp(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, closure = scope.route(threads, at_least=1)
    args = tuple(Dual(scope.param(), x, _draw_direction(scope, threads, scope[x].type)) for x in perturbed)
    header = Jvp(args=args, takes=scope.draw_packing(), returns=scope.draw_packing())
    inner = scope.enter(header, DERIVATIVE_COST)
    results = draw_body(inner, inside(header, closure))
    outputs = tuple(Pushed(scope.name(), Result(result.id), scope.name()) for result in results)
    scope.emit(replace(header, body=inner.block(), outputs=outputs))
    primals, _ = scope.choose.split([Use(out.name.id) for out in outputs], 0.4)
    return [Use(out.tangent.id) for out in outputs] + primals


def _wrt(scope: Scope, values: list[Use]) -> tuple[Wrt, ...]:
    return tuple(Wrt(scope.param(), value, scope.name()) for value in values)


def _draw_direction(scope: Scope, threads: list[Use], type: Type) -> Use:
    """A tangent or cotangent. A thread may be batched or perturbed where its primal is not."""
    fitting = [value for value in threads if scope[value].type == type]
    return scope.choose.one_of(fitting) if fitting and scope.choose.chance(0.4) else scope.constant(type)
