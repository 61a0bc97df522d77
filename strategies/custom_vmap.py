"""`jax.custom_batching.custom_vmap`."""

from dataclasses import replace

from transfuzz.constructs.custom_vmap import CustomVmap
from transfuzz.program.names import Use
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside, is_untraced


@draws(CustomVmap, 0.15, 1, fits=lambda nest, threads: not nest.may_split(threads))
def draw_custom_vmap(
    kind: type[CustomVmap], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    passed, closure = scope.route(threads, at_least=1, may_capture=is_untraced)
    header = kind(args=scope.args(passed), sequential=scope.choose.chance(0.5), **scope.common_options(kind))
    inner = scope.enter(header, may_capture=is_untraced)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))
