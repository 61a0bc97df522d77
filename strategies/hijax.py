"""A user's primitive."""

from dataclasses import replace

from transfuzz.constructs.hijax import HiPrimitive
from transfuzz.program.names import Use
from transfuzz.strategies.arithmetic import inexact
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside, is_untraced


@draws(HiPrimitive, 0.5, 1)
def draw_primitive(
    kind: type[HiPrimitive], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    passed, closure = scope.route(threads, at_least=1, may_capture=is_untraced)
    header = kind(args=scope.args([inexact(scope, x) for x in passed]))
    inner = scope.enter(header, cost=2, may_capture=is_untraced)
    outputs = scope.outputs([inexact(inner, x) for x in draw_body(inner, inside(header, closure))])
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))
