"""`jax.vjp` and `jax.linear_transpose`."""

from dataclasses import replace

from transfuzz.constructs.vjp import Accumulate, LinearTranspose, Pulled, Vjp
from transfuzz.program.names import Result, Use
from transfuzz.program.types import DType
from transfuzz.strategies.arithmetic import combine, inexact
from transfuzz.strategies.derivative import (
    DERIVATIVE_COST,
    draw_direction,
    draws_derivative,
    perturbed_among,
    with_gradients,
)
from transfuzz.strategies.placing import like, settled
from transfuzz.strategies.scope import DrawBody, Scope, inside


@draws_derivative(Vjp, 2.5)
@draws_derivative(Accumulate, 0.15)
def draw_vjp(kind: type[Vjp], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    perturbed, closure = perturbed_among(scope, threads)
    header = kind(args=with_gradients(scope, perturbed), **scope.common_options(kind))
    inner = scope.enter(header, DERIVATIVE_COST)
    results = [settled(inner, inexact(inner, result)) for result in draw_body(inner, inside(header, closure))]
    outputs = tuple(
        Pulled(
            scope.name(),
            Result(result.id),
            like(scope, draw_direction(scope, threads, scope[result].type), result, cotangent=True),
        )
        for result in results
    )
    scope.emit(replace(header, body=inner.block(), outputs=outputs))
    primals, _ = scope.choose.split([Use(out.name.id) for out in outputs], 0.4)
    return [Use(arg.gradient.id) for arg in header.args] + primals


@draws_derivative(LinearTranspose, 0.5)
def draw_linear_transpose(
    kind: type[LinearTranspose], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    linear, closure = perturbed_among(scope, threads, lambda type: type.dtype is DType.FLOAT)
    args = with_gradients(scope, linear)
    header = kind(args=args, result=Result(args[0].param.id), **scope.common_options(kind))
    inner = scope.enter(header, DERIVATIVE_COST)
    result = combine(inner, draw_body(inner, inside(header, closure)))
    cotangent = draw_direction(scope, threads, scope[result].type)
    return scope.emit(replace(header, body=inner.block(), result=Result(result.id), cotangent=cotangent))
