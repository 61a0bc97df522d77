"""Mutable refs, which any level below the one that made them may read or write."""

from dataclasses import replace
from functools import partial

from transfuzz.constructs.refs import REF_DTYPES, Access, Held, NewRef
from transfuzz.program.syntax import Use
from transfuzz.program.types import DType
from transfuzz.strategies.arithmetic import combine, draw_count
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope


@draws(NewRef, 0.6, 1.5, cost=1)
def draw_new_ref(kind: type[NewRef], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    start = choose.one_of(threads) if choose.chance(0.6) else scope.constant(scope.draw_type())
    if scope[start].type.dtype not in REF_DTYPES:
        start = scope.cast(start, DType.FLOAT)
    header = kind(args=(Held(scope.param(), start, scope.name()),))
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, threads))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def with_access(scope: Scope, values: list[Use]) -> list[Use]:
    """`values`, one of which may have gone into a ref, or have met what came out of one."""
    if not scope.nest.readable or scope.choose.chance(0.4):
        return values
    first, *rest = scope.choose.shuffled(values)
    return [scope.attempt(partial(_draw_access, scope, first, rest)) or first, *rest]


def _draw_access(scope: Scope, value: Use, others: list[Use]) -> Use:
    choose = scope.choose
    ref = Use(choose.one_of(sorted(scope.nest.readable)))
    type, row = scope[ref].type, None
    if type.shape[:1] > (0,) and choose.chance(0.5):
        type, row = type.without_axis(0), draw_count(scope, others)
    writes = ref.id in scope.nest.writable and choose.chance(0.75)
    reads = not writes or choose.chance(0.3)
    written = scope.convert(value, type) if writes else None
    access = Access(ref, scope.name() if reads else None, written, row, adds=not reads and choose.chance(0.5))
    return combine(scope, [value, *scope.emit(access)])
