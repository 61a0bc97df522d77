"""`grad` and the other derivatives."""

from collections.abc import Callable
from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.features import Feature
from transfuzz.program.syntax import Result, Use
from transfuzz.program.types import SCALAR, DType, Fill, Type
from transfuzz.strategies.arithmetic import combine, curve, inexact, real, to_scalar
from transfuzz.strategies.scope import DrawBody, Scope, inside

DERIVATIVE_COST = 3
_WIDEST_JACOBIAN = 4  # elements on either side, each of which costs the model one more run


def _route(
    scope: Scope, threads: list[Use], suits: Callable[[Type], bool] = lambda type: type.is_inexact
) -> tuple[list[Use], list[Use]]:
    """The values to perturb, of which there is one at least, and the others."""
    suitable = [x for x in threads if suits(scope[x].type)] or [scope.constant(SCALAR)]
    perturbed, others = scope.route(suitable, at_least=1)
    return perturbed, others + [x for x in threads if x not in suitable]


def _wrt(scope: Scope, values: list[Use]) -> tuple[s.Wrt, ...]:
    return tuple(s.Wrt(scope.param(), value, scope.name()) for value in values)


def _aux(scope: Scope, results: list[Use], feature: Feature | None = None) -> tuple[s.Output, ...]:
    return scope.outputs([scope.choose.one_of(results)] if scope.odd(feature, 0.5) else [])


def draw_grad(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, others = _route(scope, threads)
    fixed, closure = scope.choose.split(others, 0.3)
    args = _wrt(scope, perturbed)
    header = s.Grad(args=args, fixed=scope.args(fixed), loss=Result(args[0].param.id), **scope.manners())
    inner = scope.enter(header, DERIVATIVE_COST)
    results = draw_body(inner, inside(header, closure))
    # What a library op returns is not yet curved, and a plain sum would weigh all its elements alike.
    terms = [curve(inner, result) for result in results] if scope.swarm.shapes else results
    loss = combine(inner, [to_scalar(inner, term) for term in terms])
    value = scope.name() if scope.choose.chance(0.35) else None
    node = replace(header, body=inner.block(), loss=Result(loss.id), value=value, aux=_aux(scope, results))
    return scope.emit(node)


def draw_jacobian(kind: type[s.Jacobian], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    widest = _WIDEST_JACOBIAN // (2 if kind is s.Hessian else 1)
    [first, *others], closure = _route(
        scope, threads, lambda x: x.dtype is DType.FLOAT and 0 < x.size <= widest
    )
    further, fixed = scope.choose.split(others, 0 if kind is s.Hessian else 0.4)
    args, manners = _wrt(scope, [first, *further]), scope.manners()
    header = kind(args=args, fixed=scope.args(fixed), loss=Result(args[0].param.id), **manners)
    if kind is s.Hessian:
        header = replace(header, takes=s.Packing.PLAIN)
    columns = 1 if kind is s.Jacrev else sum(scope[arg.value].type.size for arg in args)
    inner = scope.enter(header, (DERIVATIVE_COST + columns) * (DERIVATIVE_COST if kind is s.Hessian else 1))
    results = draw_body(inner, inside(header, closure))
    loss, aux = real(inner, combine(inner, results), widest), _aux(scope, results, Feature.JACOBIAN_AUX)
    return scope.emit(replace(header, body=inner.block(), loss=Result(loss.id), aux=aux))


def draw_vjp(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, closure = _route(scope, threads)
    header = s.Vjp(args=_wrt(scope, perturbed), **scope.manners())
    inner = scope.enter(header, DERIVATIVE_COST)
    results = [inexact(inner, result) for result in draw_body(inner, inside(header, closure))]
    outputs = tuple(
        s.Pulled(scope.name(), Result(result.id), _draw_direction(scope, threads, scope[result].type))
        for result in results
    )
    scope.emit(replace(header, body=inner.block(), outputs=outputs))
    primals, _ = scope.choose.split([Use(out.name.id) for out in outputs], 0.4)
    return [Use(arg.gradient.id) for arg in header.args] + primals


def draw_linear_transpose(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    linear, closure = _route(scope, threads, lambda type: type.dtype is DType.FLOAT)
    args = _wrt(scope, linear)
    header = s.LinearTranspose(args=args, result=Result(args[0].param.id), **scope.manners())
    inner = scope.enter(header, DERIVATIVE_COST)
    result = combine(inner, draw_body(inner, inside(header, closure)))
    cotangent = _draw_direction(scope, threads, scope[result].type)
    return scope.emit(replace(header, body=inner.block(), result=Result(result.id), cotangent=cotangent))


def draw_jvp(kind: type[s.Jvp], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, closure = _route(scope, threads)
    args = tuple(s.Dual(scope.param(), x, _draw_direction(scope, threads, scope[x].type)) for x in perturbed)
    header = kind(args=args, **scope.manners())
    inner = scope.enter(header, DERIVATIVE_COST)
    results = [inexact(inner, result) for result in draw_body(inner, inside(header, closure))]
    outputs = tuple(s.Pushed(scope.name(), Result(result.id), scope.name()) for result in results)
    scope.emit(replace(header, body=inner.block(), outputs=outputs))
    primals, _ = scope.choose.split([Use(out.name.id) for out in outputs], 0.4)
    return [Use(out.tangent.id) for out in outputs] + primals


def _draw_direction(scope: Scope, threads: list[Use], type: Type) -> Use:
    """A tangent or cotangent. A thread may be batched or perturbed where its primal is not."""
    fitting = [value for value in threads if scope[value].type == type]
    if fitting and scope.swarm.fill is Fill.MIXED and scope.choose.chance(0.4):
        return scope.choose.one_of(fitting)
    return scope.constant(type, Fill.MIXED)
