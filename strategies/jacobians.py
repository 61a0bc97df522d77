"""`jax.grad`, and the other functions that give every derivative at once."""

from dataclasses import replace

from transfuzz.constructs.jacobians import JACOBIAN_AUX, Grad, Hessian, Jacfwd, Jacobian, Jacrev
from transfuzz.program.names import Output, Packing, Result, Use
from transfuzz.program.types import DType
from transfuzz.strategies.arithmetic import combine, curve, real, to_scalar
from transfuzz.strategies.derivative import DERIVATIVE_COST, draws_derivative, perturbed_among, with_gradients
from transfuzz.strategies.placing import varied
from transfuzz.strategies.scope import DrawBody, Scope, inside

_WIDEST_JACOBIAN = 4  # elements on either side, each of which costs the model one more run


def _aux(scope: Scope, results: list[Use], feature: str | None = None) -> tuple[Output, ...]:
    return scope.outputs([scope.choose.one_of(results)] if scope.odd(feature, 0.5) else [])


@draws_derivative(Grad, 6)
def draw_grad(kind: type[Grad], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, others = perturbed_among(scope, threads)
    fixed, closure = scope.choose.split(others, 0.3)
    args = with_gradients(scope, perturbed)
    header = kind(
        args=args, fixed=scope.args(fixed), loss=Result(args[0].param.id), **scope.common_options(kind)
    )
    inner = scope.enter(header, DERIVATIVE_COST)
    results = draw_body(inner, inside(header, closure))
    # What a library op returns is not yet curved, and a plain sum would weigh all its elements alike.
    terms = [curve(inner, result) for result in results] if scope.swarm.shapes else results
    loss = varied(inner, combine(inner, [to_scalar(inner, term) for term in terms]))
    value = scope.name() if scope.choose.chance(0.35) else None
    node = replace(header, body=inner.block(), loss=Result(loss.id), value=value, aux=_aux(scope, results))
    return scope.emit(node)


@draws_derivative(Jacrev, 0.4)
@draws_derivative(Jacfwd, 0.5)
@draws_derivative(Hessian, 0.3, order=2)
def draw_jacobian(kind: type[Jacobian], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    widest = _WIDEST_JACOBIAN // (2 if kind is Hessian else 1)
    [first, *others], closure = perturbed_among(
        scope, threads, lambda x: x.dtype is DType.FLOAT and 0 < x.size <= widest
    )
    further, fixed = scope.choose.split(others, 0 if kind is Hessian else 0.4)
    args, common_options = with_gradients(scope, [first, *further]), scope.common_options(kind)
    header = kind(args=args, fixed=scope.args(fixed), loss=Result(args[0].param.id), **common_options)
    if kind is Hessian:
        header = replace(header, takes=Packing.PLAIN)
    columns = 1 if kind is Jacrev else sum(scope[arg.value].type.size for arg in args)
    inner = scope.enter(header, (DERIVATIVE_COST + columns) * (DERIVATIVE_COST if kind is Hessian else 1))
    results = draw_body(inner, inside(header, closure))
    loss = varied(inner, real(inner, combine(inner, results), widest))
    aux = _aux(scope, results, JACOBIAN_AUX)
    return scope.emit(replace(header, body=inner.block(), loss=Result(loss.id), aux=aux))
