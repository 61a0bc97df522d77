"""`jax.export`."""

from collections.abc import Sequence
from dataclasses import replace

from transfuzz.constructs.export import BYTES, Exported, SymbolicMap
from transfuzz.program.names import Packing, Use
from transfuzz.program.traces import Nest, TraceKind, Value
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside, is_untraced
from transfuzz.strategies.vmap import mapping


def _is_reverse_only(nest: Nest, threads: Sequence[Value]) -> bool:
    return not (
        nest.mesh
        or nest.may_be_mapped
        or nest.of_kind(TraceKind.BATCHING, TraceKind.FORWARD, TraceKind.SOLVING)
    )


@draws(Exported, 0.5, 1, fits=_is_reverse_only)
def draw_export(kind: type[Exported], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads, may_capture=is_untraced)
    order = len(scope.nest.perturbing(scope[x] for x in passed))
    through_bytes = scope.has(BYTES) and scope.choose.chance(0.7)
    header = kind(
        args=scope.args(passed), vjp_order=order if through_bytes else None, **scope.common_options(kind)
    )
    inner = scope.enter(header, may_capture=is_untraced)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


@draws(SymbolicMap, 0.5, 0.7, fits=_is_reverse_only)
def draw_symbolic(
    kind: type[SymbolicMap], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    return scope.emit(mapping(kind, scope, threads, draw_body, may_capture=is_untraced, takes=Packing.PLAIN))
