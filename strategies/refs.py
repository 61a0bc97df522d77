"""Mutable refs, which any level below the one that made them may read or write."""

from dataclasses import replace
from functools import partial

import numpy as np

from transfuzz.constructs.refs import REF_DTYPES, Access, Held, NewRef
from transfuzz.constructs.subscripts import DYNAMIC_SLICE, Computed, Rows, Span, Subscript
from transfuzz.program.names import Use
from transfuzz.program.traces import TraceKind
from transfuzz.program.types import DType, Shape, Type
from transfuzz.strategies.arithmetic import combine, draw_count
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.placing import resharded, varied
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope


@draws(NewRef, 0.6, 1.5, cost=1)
def draw_new_ref(kind: type[NewRef], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    start = choose.one_of(threads) if choose.chance(0.4) else scope.constant(_draw_type(scope))
    if scope[start].type.dtype not in REF_DTYPES:
        start = scope.cast(start, DType.FLOAT)
    header = kind(args=(Held(scope.param(), varied(scope, start), scope.name()),), freezes=choose.chance(0.5))
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, threads))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def with_access(scope: Scope, values: list[Use]) -> list[Use]:
    """`values`, one of which may have gone into a ref, or have met what came out of one."""
    if not scope.nest.readable or scope.choose.chance(0.4):
        return values
    first, *rest = scope.choose.shuffled(values)
    return [scope.attempt(partial(_draw_access, scope, first, rest)) or first, *rest]


def _draw_type(scope: Scope) -> Type:
    rank = scope.choose.weighted({0: 1, 1: 2, 2: 3, 3: 3, 4: 2})
    return replace(scope.draw_type(), shape=tuple(scope.draw_size() for _ in range(rank)))


def _draw_access(scope: Scope, value: Use, others: list[Use]) -> Use:
    choose, nest = scope.choose, scope.nest
    ref = Use(choose.one_of(sorted(nest.readable)))
    writes = ref.id in nest.writable and choose.chance(0.65)
    reads = not writes or choose.chance(0.3)
    access = Access(ref, scope.name() if reads else None, adds=not reads and choose.chance(0.5))
    type, is_mapped = scope[ref].type, nest.of_kind(TraceKind.BATCHING)
    if type.shape and type.size and choose.chance(0.03 if is_mapped else 0.2):
        access = replace(
            access, view=tuple(_draw_basic(choose, n) for n in type.shape[: choose.between(1, 2)])
        )
    shape = access.elements(scope.checker.type)[0].shape
    if shape and type.size and not (access.view and access.adds) and choose.chance(0.7):
        count, from_end = choose.between(1, len(shape)), choose.chance(0.2)
        count = len(shape) if choose.chance(0.4) else count
        arrays = choose.one_of([(2,), (2,), (1,), (1, 2)])
        lengths = shape[-count:] if from_end else shape[:count]
        index = tuple(_draw_subscript(scope, length, arrays, others) for length in lengths)
        access = replace(access, index=index, from_end=from_end)
    if writes:
        written = _with_elements(
            scope, value, replace(type, shape=np.shape(access.elements(scope.checker.type)[1]))
        )
        written = resharded(scope, written, access.sharding_to_write(scope.checker))
        access = replace(access, value=varied(scope, written), stopped=ref.id in nest.plumbing)
    return combine(scope, [value, *scope.emit(access)])


def _with_elements(scope: Scope, value: Use, type: Type) -> Use:
    """In this type, with elements that differ, so that it matters where each goes."""
    converted = scope.convert(value, type)
    if scope[value].type.shape == type.shape or not type.shape:
        return converted
    return scope.apply("add", converted, scope.constant(type))


def _draw_basic(choose: Choices, length: int) -> Subscript:
    if choose.chance(0.4):
        return Rows(choose.between(0, length - 1))
    spans = [Span(), Span(), Span(step=2), Span(stop=1), *([Span(1), Span(stop=-1)] if length > 1 else [])]
    return choose.one_of(spans)


def _draw_subscript(scope: Scope, length: int, arrays: Shape, others: list[Use]) -> Subscript:
    """Index arrays have one shape, so that they broadcast."""
    choose = scope.choose
    match choose.weighted({"basic": 5, "array": 3, "computed": 2}):
        case "array":
            rows = np.resize(choose.shuffled(range(length)), arrays).tolist()
            return Rows(tuple(map(tuple, rows)) if len(arrays) > 1 else tuple(rows))
        case "computed":
            start = draw_count(scope, others)
            may_slice = scope.has(DYNAMIC_SLICE) and not scope[start].owned_by(TraceKind.BATCHING)
            return Computed(start, choose.between(1, length) if may_slice and choose.chance(0.3) else 0)
    return _draw_basic(choose, length)
