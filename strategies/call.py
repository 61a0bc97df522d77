"""What the constructs share that mean no more than a call."""

from dataclasses import replace

from transfuzz.constructs.call import StagedCall
from transfuzz.program.names import Arg, Use
from transfuzz.program.types import SCALAR, Origin
from transfuzz.strategies.scope import DrawBody, Scope, inside


def draw_static(scope: Scope, feature: str | None = None, weight: float = 0.3) -> tuple[Arg, ...]:
    count = scope.choose.between(1, 2) if scope.odd(feature, weight) else 0
    return scope.args([scope.new_constant(SCALAR, Origin.PYTHON) for _ in range(count)])


def draw_call(scope: Scope, header: StagedCall, closure: list[Use], draw_body: DrawBody) -> list[Use]:
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))
