"""`jax.checkpoint`."""

from transfuzz.constructs.checkpoint import POLICIES, POLICY, PREVENT_CSE, STATIC, Checkpoint
from transfuzz.program.names import Use
from transfuzz.strategies.call import draw_call, draw_static
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope


@draws(Checkpoint, 0.3, 1.2, cost=1)
def draw_checkpoint(
    kind: type[Checkpoint], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    passed, closure = scope.route(threads)
    header = kind(
        args=scope.args(passed),
        static=draw_static(scope, STATIC),
        policy=scope.choose.one_of([*POLICIES]) if scope.odd(POLICY, 1.4) else None,
        prevent_cse=not scope.odd(PREVENT_CSE, 0.5),
        **scope.common_options(kind),
    )
    return draw_call(scope, header, closure, draw_body)
