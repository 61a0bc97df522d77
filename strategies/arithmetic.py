"""The array operations at the top of a tower, and between its levels.

What is linear under a `linear_transpose` stays so in all of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from transfuzz.ops.meanings.groups import OPS, PLUMBING
from transfuzz.ops.meanings.result_types import promoted
from transfuzz.program.names import Use
from transfuzz.program.types import HALVES, NUMBER, SCALAR, DType, Type, broadcasts
from transfuzz.strategies.collectives import draw_collective
from transfuzz.strategies.invoke import draw_invoke
from transfuzz.strategies.library import draw_op, draw_steps
from transfuzz.strategies.placing import combinable, replicated
from transfuzz.strategies.scope import Scope

_BINARY = {"multiply": 3, "add": 1, "subtract": 1}
_CURVED = {"sin": 3, "cos": 1, "tanh": 2, "square": 1}
_UNARY = [*_CURVED, "negative", "sum", "mean", "transpose", "real", "imag", "conj"]
_SUMMED = 64  # more elements are averaged, to keep numbers small


def draw_leaf(scope: Scope, threads: Sequence[Use]) -> list[Use]:
    """Mostly one result that is curved in every thread, so that no derivative is zero, and maybe others."""
    choose = scope.choose
    if scope.swarm.exact:
        return draw_steps(scope, threads) or list(threads)
    if choose.chance(scope.swarm.bare):
        return [draw_plumbing(scope, x) if choose.chance(0.5) else x for x in choose.shuffled(threads)]
    if scope.swarm.callee and (
        called := scope.attempt(partial(draw_invoke, scope, scope.swarm.callee, [*threads]))
    ):
        return called if scope.swarm.callee.call else draw_steps(scope, called) or called
    computed = draw_steps(scope, threads)
    if computed and scope.swarm.shapes:
        return computed
    if scope.swarm.lean:
        first, *rest = computed or choose.shuffled(threads)
        others = rest if not computed else [choose.one_of(threads)] * choose.chance(0.4)
        return [combine(scope, [first, *others[:2]] if others or computed else [first, first])]
    combined = combine(scope, choose.shuffled([*computed, *threads]))
    results = [curve(scope, _for_policies(scope, combined) if "checkpoint" in scope.enclosing else combined)]
    if choose.chance(scope.swarm.apart):
        some, _ = choose.split(threads, 0.15, at_least=1)
        extra = [scope.constant(SCALAR)] if choose.chance(0.3) else []
        results.append(curve(scope, combine(scope, some + extra)))
    if DType.INT in scope.swarm.dtypes and choose.chance(0.5) and not scope.has_linear(threads):
        results.append(scope.attempt(partial(scope.cast, choose.one_of(threads), DType.INT)) or threads[0])
    return choose.shuffled(results)


def _for_policies(scope: Scope, value: Use) -> Use:
    """They tell names and products of tensors from other values."""
    for name in ("checkpoint_name", "einsum"):
        if scope.language.has(name) and scope.choose.chance(0.4):
            value = scope.attempt(partial(draw_op, scope, OPS[name], [value], [value])) or value
    return value


def inexact(scope: Scope, value: Use) -> Use:
    return value if scope[value].type.is_inexact else scope.cast(value, DType.FLOAT)


def without_keys(scope: Scope, values: Sequence[Use]) -> list[Use]:
    return [scope.cast(x, DType.INT) if scope[x].type.dtype is DType.KEY else x for x in values]


def curve(scope: Scope, value: Use) -> Use:
    if scope[value].is_linear:
        return scope.apply("multiply", value, scope.constant(SCALAR))
    value = inexact(scope, value)
    if scope.swarm.exact:
        return value
    dtype = scope[value].type.dtype
    return scope.apply(
        scope.choose.weighted({n: w for n, w in _CURVED.items() if dtype in OPS[n].takes[0]}), value
    )


def draw_unary(scope: Scope, value: Use) -> Use:
    if scope[value].type.dtype is DType.KEY:
        return value
    if scope.nest.axes and scope.choose.chance(0.7):
        return draw_collective(scope, value)
    if scope.choose.chance(scope.swarm.plumbing):
        return draw_plumbing(scope, value)
    fitting = [name for name in _UNARY if scope[value].type.dtype in OPS[name].takes[0]]
    return (fitting and scope.attempt(partial(scope.apply, scope.choose.one_of(fitting), value))) or value


def draw_plumbing(scope: Scope, value: Use) -> Use:
    """The same numbers, or nearly, after an op that JAX treats as a case of its own."""
    names = [op.name for op in PLUMBING if scope.language.has(op.name)] + ["as_float", "as_int"]
    fitting = [name for name in names if scope[value].type.dtype in OPS[name].takes[0]]
    return scope.attempt(partial(scope.apply, scope.choose.one_of(fitting or ["real"]), value)) or value


def combine(scope: Scope, values: Sequence[Use]) -> Use:
    """One value that depends on all of `values`."""

    def binary(a: Use, b: Use) -> Use:
        a, b = _compatible(scope, a, b)
        narrow, wide = sorted([a, b], key=lambda value: len(scope[value].type.shape))
        if not broadcasts(scope[narrow].type.shape, scope[wide].type.shape):
            a, b = scope.convert(narrow, Type(scope[narrow].type.dtype)), wide
        a, b = combinable(scope, a, b)
        if scope[a].is_linear or scope[b].is_linear:
            return scope.apply("add" if scope[a].is_linear == scope[b].is_linear else "multiply", a, b)
        is_whole = not (scope[a].type.is_inexact and scope[b].type.is_inexact)  # and so often zero
        if is_whole and scope.choose.chance(0.6):
            return scope.apply("add", a, b)
        return scope.apply(
            scope.choose.one_of([*_BINARY]) if scope.swarm.evenly else scope.choose.weighted(_BINARY), a, b
        )

    return reduce(binary, values)


def _compatible(scope: Scope, a: Use, b: Use) -> tuple[Use, Use]:
    dtypes = {scope[a].type.dtype, scope[b].type.dtype}
    if not scope.has_linear([a, b]) and dtypes <= NUMBER and promoted(dtypes):
        return a, b
    may_narrow = DType.FLOAT in dtypes and not dtypes.isdisjoint(HALVES) and not scope.has_linear([a, b])
    [dtype] = dtypes & HALVES if may_narrow and scope.choose.chance(0.5) else [DType.FLOAT]
    return scope.cast(a, dtype), scope.cast(b, dtype)


def to_scalar(scope: Scope, value: Use) -> Use:
    value = inexact(scope, value)
    type = scope[value].type
    if (len(type.shape) == 1 or (type.shape and scope.swarm.lean)) and type.size <= _SUMMED:
        value = scope.apply("sum", value)
    return scope.convert(value, SCALAR)


def shaped_like(scope: Scope, value: Use, like: Use) -> Use:
    """`value` in the type of `like`, which lends its own elements where `value` has too few."""
    have, want = scope[value].type, scope[like].type
    if not want.is_inexact:
        return value if have == want else like if want.dtype is not DType.INT else _next(scope, like)
    if have.shape == want.shape:
        return scope.convert(value, want)
    narrow = Type(want.dtype, have.shape if broadcasts(have.shape, want.shape) else ())
    return combine(scope, [scope.convert(value, narrow), like]) if want.shape else scope.convert(value, want)


def _next(scope: Scope, count: Use) -> Use:
    return scope.apply("subtract", scope.constant(Type(DType.INT)), count)


def draw_predicate(scope: Scope, values: Sequence[Use]) -> Use:
    if not values or scope.choose.chance(0.2):
        return scope.constant(Type(DType.BOOL))
    [value] = replicated(scope, [scope.choose.one_of(values)])
    if scope[value].type == Type(DType.BOOL):
        return value
    return scope.apply(scope.choose.one_of(["greater", "less"]), to_scalar(scope, value))


def draw_count(scope: Scope, values: Sequence[Use]) -> Use:
    """A small integer: a constant, or one that is traced and batched as one of `values` is."""
    if not values or scope.choose.chance(0.5):
        return scope.constant(Type(DType.INT))
    if whole := [value for value in values if scope[value].type == Type(DType.INT)]:
        return replicated(scope, [scope.choose.one_of(whole)])[0]
    step = scope.apply("as_int", draw_predicate(scope, values))
    return scope.apply("add", step, scope.constant(Type(DType.INT))) if scope.choose.chance(0.7) else step


def real(scope: Scope, value: Use, most: int) -> Use:
    """As floats, and no more than so many."""
    type = scope[value].type
    return scope.convert(value, replace(type, dtype=DType.FLOAT) if 0 < type.size <= most else SCALAR)
