"""`jax.closure_convert`."""

from transfuzz.constructs.closure_convert import ClosureConvert
from transfuzz.program.names import Use
from transfuzz.strategies.call import draw_call
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope


@draws(ClosureConvert, 0.05, 0.15, cost=1)
def draw_closure_convert(
    kind: type[ClosureConvert], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    passed, closure = scope.choose.split(threads, 0.4)
    return draw_call(scope, kind(args=scope.args(passed), **scope.common_options(kind)), closure, draw_body)
