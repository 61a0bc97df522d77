"""What all derivatives share."""

from collections.abc import Callable

from transfuzz.constructs.derivative import Derivative, Wrt
from transfuzz.program.names import Use
from transfuzz.program.types import SCALAR, Fill, Type
from transfuzz.strategies.placing import varied
from transfuzz.strategies.registry import D, draws
from transfuzz.strategies.scope import Scope

DERIVATIVE_COST = 3


def draws_derivative(kind: type[Derivative], weight: float, order: int = 1) -> Callable[[D], D]:
    return draws(kind, weight, weight / 5, cost=DERIVATIVE_COST**order, order=order)


def perturbed_among(
    scope: Scope, threads: list[Use], suits: Callable[[Type], bool] = lambda type: type.is_inexact
) -> tuple[list[Use], list[Use]]:
    """The values to perturb, of which there is one at least, and the others."""
    suitable = [x for x in threads if suits(scope[x].type)] or [scope.constant(SCALAR)]
    perturbed, others = scope.route(suitable, at_least=1)
    return perturbed, others + [x for x in threads if x not in suitable]


def with_gradients(scope: Scope, values: list[Use]) -> tuple[Wrt, ...]:
    return tuple(Wrt(scope.param(), varied(scope, value), scope.name()) for value in values)


def draw_direction(scope: Scope, threads: list[Use], type: Type) -> Use:
    """A tangent or cotangent. A thread may be batched or perturbed where its primal is not."""
    fitting = [value for value in threads if scope[value].type == type]
    if fitting and scope.swarm.fill is Fill.MIXED and scope.choose.chance(0.4):
        return scope.choose.one_of(fitting)
    return scope.constant(type, Fill.MIXED)
