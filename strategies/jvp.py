"""`jax.jvp` and `jax.linearize`."""

from dataclasses import replace

from transfuzz.constructs.jvp import Dual, Jvp, Linearize, Pushed
from transfuzz.program.names import Result, Use
from transfuzz.strategies.arithmetic import inexact
from transfuzz.strategies.derivative import DERIVATIVE_COST, draw_direction, draws_derivative, perturbed_among
from transfuzz.strategies.placing import like, settled
from transfuzz.strategies.scope import DrawBody, Scope, inside


@draws_derivative(Jvp, 3)
@draws_derivative(Linearize, 0.6)
def draw_jvp(kind: type[Jvp], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, closure = perturbed_among(scope, threads)
    primals = [settled(scope, x) for x in perturbed]
    args = tuple(
        Dual(scope.param(), x, like(scope, draw_direction(scope, threads, scope[x].type), x)) for x in primals
    )
    header = kind(args=args, **scope.common_options(kind))
    inner = scope.enter(header, DERIVATIVE_COST)
    results = [inexact(inner, result) for result in draw_body(inner, inside(header, closure))]
    outputs = tuple(Pushed(scope.name(), Result(result.id), scope.name()) for result in results)
    scope.emit(replace(header, body=inner.block(), outputs=outputs))
    primals, _ = scope.choose.split([Use(out.name.id) for out in outputs], 0.4)
    return [Use(out.tangent.id) for out in outputs] + primals
