"""The ops beyond arithmetic."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from transfuzz.constructs.sharding import axes_for
from transfuzz.ops.apply import Apply
from transfuzz.ops.meanings.op import Composite, Op, Rest
from transfuzz.program import walk
from transfuzz.program.names import Use
from transfuzz.program.types import DType, Fill, Shape, Type, require
from transfuzz.strategies.placing import draw_spec
from transfuzz.strategies.scope import MOST_ELEMENTS, Scope

_USUAL = DType.BOOL, DType.INT8, DType.INT, DType.HALF, DType.FLOAT, DType.COMPLEX


def draw_steps(scope: Scope, threads: Sequence[Use]) -> list[Use]:
    """Applies the swarm's ops, and gives the results that none of them took."""
    pool, swarm, start = list(threads), scope.swarm, len(scope.statements)
    # Whole numbers are often at a kink.
    ops = [op for op in swarm.ops if op.smooth or not (swarm.exact and scope.nest.derivatives)]
    for _ in range(swarm.steps if ops else 0):
        is_chained = len(pool) > len(threads) and scope.choose.chance(swarm.chained)
        candidates = pool[-1:] if is_chained else pool if swarm.chained > 0.5 else threads
        op = scope.choose.one_of(ops)
        if result := scope.attempt(partial(draw_op, scope, op, candidates, pool)):
            pool.append(result)
    taken = {i for statement in scope.statements[start:] for i in walk.operands(statement)}
    too = swarm.apart * swarm.exact
    return [value for value in pool[len(threads) :] if value.id not in taken or scope.choose.chance(too)]


def draw_op(scope: Scope, op: Op, candidates: Sequence[Use], pool: Sequence[Use]) -> Use:
    """Applies `op` to one of `candidates`, with its other operands from `pool` where that has any to fit."""
    first = _first_operand(scope, op, candidates)
    type = scope[first].type
    is_composite = isinstance(op, Composite)
    rest = op.draw(scope.choose, type.shape) if isinstance(op, Composite) else Rest()
    shapes = rest.operands if is_composite else [type.shape] * (len(op.takes) - 1)
    if scope.swarm.exact and not is_composite:
        shapes = [_narrowed(scope, shape) for shape in shapes]
    others = [
        _operand(scope, Type(type.dtype if dtypes == op.takes[0] else next(iter(dtypes)), shape), first, pool)
        for dtypes, shape in zip(op.takes[1:], shapes, strict=True)
    ]
    node = Apply(scope.name(), op.name, (first, *others), rest.shape, rest.options)
    if op.shardable and scope.nest.mesh and scope.nest.mesh.explicit and scope.choose.chance(0.7):
        scope.checker.statement(node, scope.nest)
        axes = axes_for("reshard", scope.nest.mesh)
        node = replace(
            node,
            out_sharding=draw_spec(
                scope, scope.checker.type(node.name).shape, axes, may_pend=scope.choose.chance(0.5)
            ),
        )
    [result] = scope.emit(node)
    require(not scope.swarm.exact or 0 < scope[result].type.size <= MOST_ELEMENTS, "no size for a graph")
    return result


def _narrowed(scope: Scope, shape: Shape) -> Shape:
    """Perhaps that of a scale or of a bias, which is broadcast."""
    kept = scope.choose.one_of([1, 1, 0.5, 0])
    return () if not kept else tuple(size if scope.choose.chance(kept) else 1 for size in shape)


def _first_operand(scope: Scope, op: Op, candidates: Sequence[Use]) -> Use:
    rank = op.rank if isinstance(op, Composite) else 0
    typed = [x for x in candidates if scope[x].type.dtype in op.takes[0]]
    # An integer beside floats is there to index them.
    value = scope.choose.one_of([x for x in typed if scope[x].type.is_inexact] or typed or candidates)
    type = scope[value].type
    dtype = (
        type.dtype
        if typed
        else scope.choose.one_of([x for x in _USUAL if x in op.takes[0]] or [*op.takes[0]])
    )
    return scope.convert(value, Type(dtype, (2,) * (rank - len(type.shape)) + type.shape))


def _operand(scope: Scope, type: Type, first: Use, pool: Sequence[Use]) -> Use:
    choose = scope.choose
    alike = [x for x in pool if scope[x].type.dtype is type.dtype]
    exact = [x for x in alike if scope[x].type == type and (x != first or choose.chance(0.3))]
    if exact and choose.chance(0.85):
        return choose.one_of(exact)
    if scope.swarm.exact:
        return _operand_of_a_graph(scope, type, first, alike)
    if alike and type.size > 1 and choose.chance(0.3):
        return scope.convert(choose.one_of(alike), type)
    if type.dtype is DType.BOOL and type.size < 30:
        return scope.convert(choose.one_of(pool), type)
    return scope.constant(type, Fill.WIDE if type.dtype is DType.INT and choose.chance(0.5) else None)


def _operand_of_a_graph(scope: Scope, type: Type, first: Use, alike: Sequence[Use]) -> Use:
    """A part of a larger value, often of the first operand itself; a comparison; or a new input."""
    choose = scope.choose
    larger = [x for x in alike if _holds(scope[x].type.shape, type.shape)]
    if type.shape and larger and choose.chance(0.5):
        whole = first if first in larger and choose.chance(0.6) else choose.one_of(larger)
        room = zip(scope[whole].type.shape, type.shape, strict=True)
        starts = tuple(choose.one_of([0, n - m, choose.between(0, n - m)]) for n, m in room)
        bounds = starts, tuple(map(operator.add, starts, type.shape)), (1,) * len(starts)
        return scope.emit(Apply(scope.name(), "block", (whole,), options=bounds))[0]
    if type.dtype is DType.BOOL and scope[first].type.shape == type.shape and choose.chance(0.6):
        return scope.convert(first, type)
    return scope.constant(type, Fill.WIDE if type.dtype is DType.INT and choose.chance(0.7) else None)


def _holds(shape: Shape, part: Shape) -> bool:
    return len(shape) == len(part) and shape != part and all(map(operator.ge, shape, part))
