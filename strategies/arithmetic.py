"""The array operations at the top of a tower, and between its levels."""

from collections.abc import Sequence
from functools import reduce

from transfuzz.program import ops
from transfuzz.program.syntax import Use
from transfuzz.program.types import SCALAR, DType, Type, broadcasts
from transfuzz.strategies.scope import Scope

_BINARY = {"multiply": 3, "add": 1, "subtract": 1}
_CURVED = {"sin": 3, "cos": 1, "tanh": 2, "square": 1}
_UNARY = [op for op in ops.OPS.values() if op.arity == 1 and op.name != "broadcast_to"]


def draw_leaf(scope: Scope, threads: Sequence[Use]) -> list[Use]:
    """One result that is curved in every thread, so that no derivative is zero, and at times one of fewer."""
    choose = scope.choose
    results = [curve(scope, combine(scope, choose.shuffled(threads)))]
    if choose.chance(0.3):
        some, _ = choose.split(threads, 0.3, at_least=1)
        extra = [scope.constant(SCALAR)] if choose.chance(0.5) else []
        results.append(curve(scope, combine(scope, some + extra)))
    return choose.shuffled(results)


def curve(scope: Scope, value: Use) -> Use:
    dtype = scope[value].type.dtype
    return scope.apply(
        scope.choose.weighted({n: w for n, w in _CURVED.items() if dtype in ops.OPS[n].dtypes}), value
    )


def draw_unary(scope: Scope, value: Use) -> Use:
    dtype = scope[value].type.dtype
    fitting = [op for op in _UNARY if dtype in op.dtypes and not isinstance(op, ops.Comparison)]
    return scope.apply(scope.choose.one_of(fitting).name, value)


def combine(scope: Scope, values: Sequence[Use]) -> Use:
    """One value that depends on all of `values`."""

    def binary(a: Use, b: Use) -> Use:
        narrow, wide = sorted([a, b], key=lambda value: len(scope[value].type.shape))
        if not broadcasts(scope[narrow].type.shape, scope[wide].type.shape):
            a, b = scope.apply("mean", narrow), wide
        return scope.apply(scope.choose.weighted(_BINARY), a, b)

    return reduce(binary, values)


def to_scalar(scope: Scope, value: Use) -> Use:
    if len(scope[value].type.shape) == 1:
        value = scope.apply("sum", value)
    return scope.convert(value, SCALAR)


def shaped_like(scope: Scope, value: Use, like: Use) -> Use:
    """`value` in the type of `like`, which lends its own elements where `value` has too few."""
    have, want = scope[value].type, scope[like].type
    if have.shape == want.shape:
        return scope.convert(value, want)
    narrow = Type(want.dtype, have.shape if broadcasts(have.shape, want.shape) else ())
    return combine(scope, [scope.convert(value, narrow), like]) if want.shape else scope.convert(value, want)


def draw_predicate(scope: Scope, values: Sequence[Use]) -> Use:
    if not values or scope.choose.chance(0.2):
        return scope.constant(Type(DType.BOOL))
    comparisons = [op.name for op in _UNARY if isinstance(op, ops.Comparison)]
    return scope.apply(scope.choose.one_of(comparisons), to_scalar(scope, scope.choose.one_of(values)))
