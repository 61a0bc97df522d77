"""`jax.jit`."""

from dataclasses import replace

from transfuzz.constructs.jit import DONATION, INLINE, KEEP_UNUSED, Jit
from transfuzz.program.names import Packing, Use
from transfuzz.strategies.call import draw_call, draw_static
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope


@draws(Jit, 2.8, 1.7, cost=1)
def draw_jit(kind: type[Jit], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads)
    header = kind(
        args=scope.args(passed) + scope.ref_args(),
        static=draw_static(scope),
        descending=scope.odd(weight=0.3),
        inline=scope.odd(INLINE, 0.5),
        keep_unused=scope.odd(KEEP_UNUSED, 0.5),
        **scope.common_options(kind),
    )
    if passed and scope[passed[0]].type.is_inexact and header.takes is Packing.PLAIN and not header.boxed:
        header = replace(header, donates=scope.odd(DONATION, 0.4))
    return draw_call(scope, header, closure, draw_body)
