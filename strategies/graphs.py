"""The area `compiler`: graphs of array ops on small whole numbers, compiled as one computation.

XLA rewrites an op by what its neighbours are, and picks a kernel by its sizes. So a graph has a few kinds of
op, which then meet often, and a few sizes, so that shapes coincide.
"""

from dataclasses import replace
from math import prod

from transfuzz.constructs import CONSTRUCTS
from transfuzz.constructs.jit import Jit
from transfuzz.language import Language
from transfuzz.ops.meanings.groups import FAMILIES
from transfuzz.ops.meanings.op import Op
from transfuzz.program import walk
from transfuzz.program.names import Use
from transfuzz.program.types import BOOL, INEXACT, WRAPPING, DType, Origin, Shape
from transfuzz.strategies.areas import draw_mesh
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.library import draw_steps
from transfuzz.strategies.placing import placed_anew
from transfuzz.strategies.scope import Scope
from transfuzz.strategies.swarm import Swarm
from transfuzz.strategies.towers import draw_construct

# Small ones, and those around the widths of vectors, tiles and blocks of threads.
_SIZES = 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 64, 100, 127, 128, 129, 257, 1000, 4099
_RANKS = {1: 2, 2: 6, 3: 4, 4: 2, 5: 0.7, 6: 0.5, 7: 0.5, 8: 0.5}
_LARGEST = 150_000  # elements of an input
_DTYPES = {
    DType.FLOAT: 12,
    DType.INT: 4,
    DType.INT8: 1.2,
    DType.HALF: 0.8,
    DType.BFLOAT: 0.8,
    DType.COMPLEX: 0.6,
}
_DTYPES |= {dtype: 0.5 for dtype in DType if dtype in WRAPPING | BOOL and dtype is not DType.INT8}
_AROUND = {"vmap": 3, "scan": 2, "fori_loop": 1, "while_loop": 1, "cond": 1.5, "jit": 0.3}
_DERIVATIVES = {"vjp": 2, "grad": 1, "jvp": 0.5}
_MOST_RESULTS = 5


def draw_graph_swarm(choose: Choices, language: Language) -> Swarm:
    dtype, height = (
        choose.weighted(_DTYPES),
        choose.weighted({0: 7, 1: 2.4, 2: 0.6}),
    )
    has_mesh = language.has("sharding") and language.has_feature("2 devices") and choose.chance(0.08)
    choose.sizes = [size + size % 2 * has_mesh for size in _draw_sizes(choose)]
    shape = _draw_shape(choose, rows=choose.between(2, 4) if height and choose.chance(0.7) else 0)
    mesh = replace(draw_mesh(choose, language, explicit=0), is_set=False) if has_mesh else None
    return Swarm(
        exact=True,
        height=height,
        order=1,
        x64=choose.chance(0.03),
        favour=dict.fromkeys(CONSTRUCTS, 0.0) | _AROUND | (_DERIVATIVES if dtype in INEXACT else {}),
        even=True,
        shapes=[shape],
        dtypes={dtype: 1},
        host=choose.one_of([0, 0.4, 0.9]),
        closure=0.3,
        odd=0.3,
        ops=_draw_ops(choose, language, dtype),
        steps=choose.between(2, 5) if height else choose.between(5, 14),
        apart=0.08,
        mesh=mesh,
        homes={name: choose.between(0, 1) for name in mesh.sizes} if mesh else {},
    )


def _draw_ops(choose: Choices, language: Language, dtype: DType) -> list[Op]:
    """Three of each of a few families, and the arithmetic and reshapes that lie between any others."""
    able = {
        family: fitting
        for family, ops in FAMILIES.items()
        if (fitting := [op for op in ops if dtype in op.takes[0] and language.has(op.name)])
    }
    families = [choose.one_of(list(able)) for _ in range(choose.weighted({1: 1, 2: 4, 3: 4, 4: 2}))]
    between = [family for family in ("arithmetic", "arithmetic", "reshape") if family in able]
    return [choose.one_of(able[family]) for family in [*families * 3, *between]]


def _draw_sizes(choose: Choices) -> list[int]:
    """Now and then one is far beyond any tile, so that the work is split among threads."""
    sizes = [choose.one_of(_SIZES) for _ in range(choose.between(2, 4))]
    return [*sizes, round(2 ** (choose.between(48, 64) / 4))] if choose.chance(0.08) else sizes


def _draw_shape(choose: Choices, rows: int) -> Shape:
    """With so many `rows` in front, for a map or a loop to go through."""
    sizes, rank = list[int](), choose.weighted(_RANKS)
    for left in reversed(range(rank - bool(rows))):
        fitting = [x for x in choose.sizes if x * prod(sizes) * max(rows, 1) * 2**left <= _LARGEST]
        sizes.append(choose.one_of(fitting) if fitting else choose.between(1, 2))
    return *[rows] * bool(rows), *choose.shuffled(sizes)


def draw_compiled(scope: Scope, threads: list[Use]) -> list[Use]:
    """The arrays that the graph turns out to need become the arguments of its `jit`."""
    inner = scope.enter(Jit(args=()))
    outputs = scope.outputs(_draw_graph(inner, threads, scope.swarm.height))
    node = Jit(args=(), body=inner.block(), outputs=outputs)
    args = scope.args([Use(i) for i in sorted(walk.captured(node)) if scope[Use(i)].origin is Origin.JAX])
    node = walk.substitute(node, {arg.value.id: arg.param.id for arg in args})
    donates = bool(args) and scope[args[0].value].type.is_inexact and scope.odd(weight=0.25)
    return scope.emit(replace(node, args=args, donates=donates))


def _draw_graph(scope: Scope, threads: list[Use], height: int) -> list[Use]:
    def went_on(values: list[Use], chance: float) -> list[Use]:
        values = (scope.choose.chance(chance) and draw_steps(scope, values)) or values
        return [placed_anew(scope, x) if scope.nest.mesh and scope.choose.chance(0.5) else x for x in values]

    if height:
        threads = draw_construct(scope, went_on(threads, 0.4)[-3:], height, _draw_graph)
    return went_on(threads, 0.5 if height else 1)[-_MOST_RESULTS:]
