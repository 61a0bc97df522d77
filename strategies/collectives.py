"""`psum` and its like."""

from dataclasses import replace
from math import prod

from transfuzz.constructs.collectives import BATCH, COLLECTIVES, REDUCTIONS, Collective
from transfuzz.constructs.vmap import ALL_UNDER_VMAP
from transfuzz.program.mesh import Names
from transfuzz.program.names import Use
from transfuzz.program.types import DType
from transfuzz.strategies.scope import Scope

_OF_OLD_VMAP = "psum", "pmean", "all_gather", "ppermute", "axis_index"
_ATTEMPTS = 3


def draw_collective(scope: Scope, value: Use, op: str | None = None, axes: Names = ()) -> Use:
    """Gives `value` as it is if none that is drawn suits it."""

    def emit() -> Use:
        operand = scope.cast(value, DType.FLOAT)
        return scope.emit(Collective(scope.name(), op, operand, axes) if op else _draw(scope, operand))[0]

    return next(filter(None, (scope.attempt(emit) for _ in range(_ATTEMPTS))), value)


def _draw(scope: Scope, operand: Use) -> Collective:
    choose, rank = scope.choose, len(scope[operand].type.shape)
    chosen, _ = choose.split(scope.nest.axes, 0.4, at_least=1)
    axes = [axis for axis in scope.nest.axes if axis in chosen]
    names, size = tuple(axis.name for axis in axes), prod(axis.size for axis in axes)
    on_devices = names != (BATCH,)
    is_recent = on_devices or scope.has(ALL_UNDER_VMAP)
    node = Collective(scope.name(), choose.one_of(COLLECTIVES if is_recent else _OF_OLD_VMAP), operand, names)
    order = choose.shuffled(range(size))
    if node.op == "ppermute" and choose.chance(0.6):  # only a mesh has pairs for just some
        pairs = tuple(enumerate(order))
        return replace(node, pairs=pairs[choose.between(0, size - 1) * on_devices :])
    if node.op in ("ppermute", "axis_index") or not is_recent:
        return node
    if on_devices and len(axes) == 1 and size % 2 == 0 and choose.chance(0.15):
        node = replace(node, groups=(tuple(order[: size // 2]), tuple(order[size // 2 :])))
    if node.op in REDUCTIONS:
        return node
    split, joined = (choose.between(0, max(rank - 1, 0)) for _ in range(2))
    tiled = rank > 0 and choose.chance(0.5)
    return replace(
        node,
        tiled=tiled,
        split=split * (node.op != "all_gather"),
        joined=joined * (node.op != "psum_scatter"),
    )
