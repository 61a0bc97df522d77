"""Callbacks and `checkify`."""

from dataclasses import replace
from functools import partial

from transfuzz.constructs.effects import CALLBACKS, Callback, Check, Checkify
from transfuzz.program.names import Use
from transfuzz.program.traces import TraceKind
from transfuzz.program.types import DType, Origin
from transfuzz.strategies.arithmetic import draw_predicate
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside


@draws(Checkify, 1.5, 1, cost=1)
def draw_checkify(kind: type[Checkify], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads)
    header = kind(args=scope.args(passed), all_checks=scope.choose.chance(0.3), **scope.common_options(kind))
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    failed = None if header.all_checks else scope.name()
    return scope.emit(replace(header, body=inner.block(), outputs=outputs, failed=failed))


def draw_effects(scope: Scope, values: list[Use]) -> None:
    choose, nest = scope.choose, scope.nest
    if nest.may_check and choose.chance(0.4):
        scope.attempt(lambda: scope.emit(Check(_as_array(scope, draw_predicate(scope, values)))))
    if nest.counts_calls and scope.swarm.callbacks and choose.chance(0.4):
        candidates = list(map(Use, sorted(nest.rows))) if nest.of_kind(TraceKind.BATCHING) else values
        floats = [x for x in candidates if scope[x].type.dtype is DType.FLOAT]
        op, ordered = choose.one_of(scope.swarm.callbacks)
        if floats and scope.has(CALLBACKS[op]):
            scope.attempt(partial(scope.emit, Callback(op, choose.one_of(floats), ordered)))


def _as_array(scope: Scope, value: Use) -> Use:
    return value if scope[value].origin is Origin.JAX else scope.apply("asarray", value)
