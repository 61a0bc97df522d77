"""The kinds of program, each a way to draw a `Swarm`."""

from collections.abc import Sequence
from dataclasses import replace

from hypothesis import assume

from transfuzz.constructs import CONSTRUCTS
from transfuzz.language import AREAS, Language
from transfuzz.ops.callee import Callee
from transfuzz.ops.meanings.elementwise import PIECEWISE
from transfuzz.ops.meanings.groups import ARRAY_OPS, BASIC, FUNCTIONS, OPS
from transfuzz.ops.meanings.op import Op
from transfuzz.ops.meanings.reductions import REDUCTIONS
from transfuzz.ops.table import CATALOGUE
from transfuzz.program.types import ANY, DType, Fill, Shape
from transfuzz.strategies.areas import SHARES, in_area
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.graphs import draw_graph_swarm
from transfuzz.strategies.invoke import draw_callee
from transfuzz.strategies.swarm import Swarm

_LARGEST = 150_000  # elements, about
_HIGHEST_RANK = 8
# They need a function that is smooth or linear.
_NO_BLACK_BOX = {"odeint", "custom_root", "custom_linear_solve", "linear_transpose"}


def draw_swarm(choose: Choices, language: Language) -> Swarm:
    wanted = choose.one_of(sorted(language.only)) if language.only else ""
    callee = choose.one_of(language.callees) if language.callees else None
    if wanted == "compiler":
        return draw_graph_swarm(choose, language)
    if wanted in CATALOGUE and not callee:
        return _catalogued(choose, language, wanted)
    if wanted in AREAS or wanted in CONSTRUCTS:
        area = wanted if wanted in AREAS else CONSTRUCTS[wanted].area
        area = area if area != "core" or wanted in AREAS else _draw_area(choose, language)
    else:
        area = "core" if callee else _draw_area(choose, language)
    if area == "catalogue" and wanted in ("", area):
        return _catalogued(choose, language)
    kinds = _KINDS if area == "core" else _BEYOND_THE_CORE
    if wanted in CONSTRUCTS and wanted not in AREAS:
        kinds = {kind: weight for kind, weight in kinds.items() if kind in _OF_ANY_CONSTRUCT}
    swarm = in_area(
        area, _around(callee, choose) if callee else choose.weighted(kinds)(choose), choose, language
    )
    has_keys = area == "core" and language.has("as_key") and language.has("key_data")
    ops = [op for op in swarm.ops if language.has(op.name)]
    return replace(
        swarm,
        x64=callee.x64 if callee else choose.chance(0.1 if area == "core" else 0.02),
        due=[(wanted, choose.between(1, swarm.height))] if wanted in CONSTRUCTS.keys() - AREAS else swarm.due,
        ops=ops + [OPS[wanted]] * (len(ops) or 1) if wanted in OPS else ops,
        steps=max(swarm.steps, wanted in OPS),
        dtypes={x: weight for x, weight in swarm.dtypes.items() if x is not DType.KEY or has_keys},
    )


def _draw_area(choose: Choices, language: Language) -> str:
    return choose.weighted(
        {area: share for area, share in SHARES.items() if area == "core" or language.has(area)}
    )


def _catalogued(choose: Choices, language: Language, name: str = "") -> Swarm:
    """A low tower of the core or on a mesh, whose values have the shapes of the function's operands."""
    callee = draw_callee(choose, language, name)
    assume(callee)
    assert callee
    areas = {"core": 2, **{area: 1 for area in ("sharding", "shard_map") if language.has(area)}}
    swarm = replace(_lean(choose), favour={**_low_tower(choose).favour, **dict.fromkeys(_NO_BLACK_BOX, 0.0)})
    shapes = [choose.one_of(callee.takes).shape for _ in range(2)]
    return replace(
        in_area(choose.weighted(areas), swarm, choose, language),
        callee=callee,
        shapes=_with_axes_to_map(choose, shapes),
        dtypes={DType.FLOAT: 1},
    )


def _with_axes_to_map(choose: Choices, shapes: Sequence[Shape]) -> list[Shape]:
    widened = list(map(list, shapes))
    for shape in widened:
        for _ in range(choose.weighted({0: 3, 1: 4, 2: 1})):
            shape.insert(choose.between(0, len(shape)), 2)
    return list(map(tuple, widened))


def _some(choose: Choices, ops: Sequence[Op], count: int) -> list[Op]:
    return [choose.one_of(ops) for _ in range(count)]


def _dtypes(choose: Choices, chance: float) -> dict[DType, float]:
    shares = {DType.COMPLEX: 0.5, DType.INT: 1.5, DType.BOOL: 0.3, DType.HALF: 0.25}
    shares |= {DType.BFLOAT: 0.25, DType.KEY: 0.5}
    return {DType.FLOAT: 1} | {dtype: 0.6 for dtype, share in shares.items() if choose.chance(chance * share)}


def _tower(choose: Choices) -> Swarm:
    """Deep, and mostly of the constructs that JAX's machinery has the most to do for."""
    steps = choose.weighted({0: 8, 1: 1, 2: 1})
    return Swarm(
        height=choose.weighted({3: 2, 4: 7, 5: 5, 6: 1}),
        order=choose.weighted({2: 9, 3: 1}),
        favour={keyword: choose.weighted({1.0: 3, 0.05: 1}) for keyword in CONSTRUCTS},
        sizes=choose.weighted({(2,): 7, (2, 3): 3, (1, 2): 1, (0, 2, 2): 0.6}),
        dtypes=_dtypes(choose, 0.2),
        host=choose.one_of([0.0, 0.15, 0.5]),
        closure=choose.one_of([0.15, 0.4, 0.7]),
        packed=choose.one_of([0.0, 0.0, 0.15, 0.5]),
        odd=choose.one_of([0.0, 0.3, 0.7]),
        marked=choose.one_of([0.0, 0.4, 0.8]),
        arithmetic=choose.one_of([0.0, 0.1, 0.3]),
        plumbing=choose.one_of([0.0, 0.1, 0.3]),
        bare=0.04,
        apart=choose.one_of([0.1, 0.3, 0.8]),
        wide=choose.weighted({0.0: 5, 0.15: 3, 0.3: 1}),
        ops=_some(choose, [*ARRAY_OPS, *FUNCTIONS], 2 * steps),
        steps=steps,
    )


def _low_tower(choose: Choices) -> Swarm:
    """What is new in JAX breaks under one or two of the common transformations, and these cost little."""
    common = dict.fromkeys(["jit", "vmap", "grad", "vjp", "jvp", "scan", "checkpoint"], 1.0)
    return replace(
        _tower(choose),
        height=choose.weighted({1: 2, 2: 6, 3: 3}),
        order=choose.weighted({1: 4, 2: 1}),
        favour=dict.fromkeys(CONSTRUCTS, 0.2)
        | common
        | {"map": 3, "custom_vjp": 0.5, "jit": 0.5, "jvp": 0.5},
        rank=choose.one_of([None, None, 1, 2, 2, 3]),
        dtypes=_dtypes(choose, 0.12),
        packed=choose.one_of([0.0, 0.0, 0.15]),
        wide=choose.weighted({0.0: 9, 0.2: 1}),
        evenly=True,
        repeats=True,
    )


def _lean(choose: Choices) -> Swarm:
    """An op or two and little else. Tracing costs by the op, so these try the most rules in a second."""
    steps = choose.weighted({0: 3, 1: 5, 2: 2})
    pools = {tuple(BASIC): 3, tuple(ARRAY_OPS): 6, tuple(FUNCTIONS): 1}
    return replace(
        _low_tower(choose),
        height=choose.weighted({1: 3, 2: 6, 3: 1}),
        lean=True,
        arithmetic=0,
        plumbing=choose.one_of([0.0, 0.0, 0.3]),
        wide=0,
        ops=[choose.one_of(choose.weighted(pools)) for _ in range(steps)],
        steps=steps,
    )


def _of_the_seven(choose: Choices) -> Swarm:
    """A derivative of the other six that JAX promises to compose, each as often as the next."""
    derivative, height = choose.one_of(["grad", "vjp"]), choose.between(3, 4)
    favour = dict.fromkeys(["jit", "vmap", "scan", "odeint", "custom_jvp", "custom_vjp"], 1.0)
    return replace(
        _tower(choose),
        height=height,
        favour=_favouring(**favour, **{derivative: 0.01}),
        due=[(derivative, height)],
        even=True,
        lean=True,
        arithmetic=0,
        wide=0,
        ops=(),
        steps=0,
    )


def _even_tower(choose: Choices) -> Swarm:
    """Of all constructs alike, so that the rare ones meet too."""
    return replace(
        _tower(choose),
        height=choose.between(4, 5),
        order=4,
        favour={},
        even=True,
        repeats=True,
        scalars=0.5,
    )


def _shallow(choose: Choices) -> Swarm:
    """Costs little, and tries what a few constructs make of each kind of input and output."""
    return Swarm(
        height=choose.weighted({1: 3, 2: 3, 3: 2}),
        even=choose.chance(0.5),
        sizes=choose.weighted({(2,): 4, (1, 2): 1, (0, 2, 2): 2}),
        scalars=choose.one_of([0.2, 0.9]),
        dtypes=_dtypes(choose, 0.3),
        host=choose.one_of([0.5, 1.0]),
        closure=0.2,
        packed=choose.one_of([0.0, 0.8]),
        odd=0.6,
        marked=0.4,
        arithmetic=0.1,
        plumbing=0.7,
        bare=0.25,
        wide=choose.one_of([0.0, 0.3]),
        apart=0.5,
    )


def _favouring(**factors: float) -> dict[str, float]:
    return dict.fromkeys(CONSTRUCTS, 0.0) | factors


def _array_ops(choose: Choices) -> Swarm:
    """A few ops again and again, so that XLA meets the pairs that it rewrites."""
    shape = tuple(
        choose.weighted({1: 1, 2: 2, 3: 3, 5: 3}) for _ in range(choose.weighted({1: 3, 2: 4, 3: 2}))
    )
    ops = _some(choose, ARRAY_OPS, choose.between(2, 4))
    return Swarm(
        height=choose.weighted({1: 3, 2: 4, 3: 2}),
        favour=_favouring(
            jit=5, vmap=3, grad=1, vjp=2, jvp=1, scan=0.3, checkpoint=0.2, linear_transpose=0.3
        ),
        even=True,
        shapes=[shape, choose.one_of([shape, shape[1:]])],
        dtypes={dtype: 0.5 for dtype in DType if dtype in ANY} | {DType.FLOAT: 15},
        fill=choose.weighted({Fill.MIXED: 3, Fill.ZEROS: 1}),
        ops=[*ops, *ops, *_some(choose, [*BASIC, *PIECEWISE], 2)],
        steps=choose.between(3, 7),
    )


def _large_arrays(choose: Choices) -> Swarm:
    """XLA tiles, vectorises and calls libraries only for large arrays. Sizes are even on a log scale."""
    rank, size = choose.between(1, _HIGHEST_RANK), _LARGEST ** (choose.between(50, 100) / 100)
    shares = [choose.between(0, 16) ** 2 + 1 for _ in range(rank)]
    shape = tuple(round(size ** (share / sum(shares))) for share in shares)
    ops = [*_some(choose, ARRAY_OPS, 3), *_some(choose, [*BASIC, *REDUCTIONS], 4)]
    return Swarm(
        height=choose.weighted({1: 4, 2: 1}),
        favour=_favouring(jit=12, vmap=1, vjp=1),
        even=True,
        shapes=[shape, shape],
        closure=0,
        ops=ops,
        steps=choose.between(2, 4),
        chained=0.9,
    )


def _functions(choose: Choices) -> Swarm:
    """Derivatives where a function's formula has a special case."""
    return Swarm(
        height=choose.between(1, 2),
        favour=_favouring(jit=0.4, vmap=0.2, grad=1, vjp=1, jvp=2),
        even=True,
        shapes=[(4,), (4,)],
        fill=choose.weighted({Fill.ZEROS: 4, Fill.ONES: 2, Fill.TINY: 2, Fill.WIDE: 1, Fill.MIXED: 1}),
        closure=0.2,
        ops=_some(choose, [*FUNCTIONS, *(op for op in ARRAY_OPS if op.name in _SMOOTH_REDUCTIONS)], 6),
        steps=5,
        chained=0.1,
    )


def _around(callee: Callee, choose: Choices) -> Swarm:
    """Its arguments' shapes, with axes for maps and loops to take away. Options are plain more often than
    elsewhere, since a failure should be the function's, and not one of JAX's own.
    """
    leaves = [leaf for leaf in callee.takes if leaf.can_be_passed]
    chosen = [choose.one_of(leaves) for _ in range(2 if leaves else 0)]
    shapes = _with_axes_to_map(choose, [leaf.shape for leaf in chosen] or [(), ()])
    # These bring a `vmap` of their own, unseen in the nest.
    unfit = _NO_BLACK_BOX | ({"jacfwd", "jacrev", "hessian"} if "batching" in callee.refused else set())
    is_positive = any(leaf.is_positive for leaf in chosen) and choose.chance(0.7)
    steps = choose.weighted({0: 3, 1: 1})
    return Swarm(
        height=choose.weighted({1: 1, 2: 3, 3: 3, 4: 1}),
        favour=dict.fromkeys(unfit, 0.0),
        sizes=(2,),
        shapes=shapes,
        fill=Fill.POSITIVE if is_positive else choose.weighted({Fill.MIXED: 2, Fill.WIDE: 1}),
        closure=choose.one_of([0.15, 0.5]),
        packed=0.1,
        odd=choose.one_of([0.0, 0.0, 0.3]),
        arithmetic=choose.one_of([0.0, 0.2]),
        ops=_some(choose, [*ARRAY_OPS, *FUNCTIONS], steps),
        steps=steps,
        callee=callee,
    )


_SMOOTH_REDUCTIONS = "prod", "cumprod", "norm", "softmax", "logsumexp", "weighted_logsumexp", "cumlogsumexp"
# By number of programs. The towers take most of the time.
_KINDS = {
    _tower: 24,
    _of_the_seven: 30,
    _even_tower: 9,
    _shallow: 28,
    _array_ops: 7,
    _large_arrays: 2,
    _functions: 5,
}
_BEYOND_THE_CORE = {
    _lean: 75,
    _low_tower: 17,
    _tower: 1.5,
    _even_tower: 1,
    _shallow: 3,
    _array_ops: 2,
    _functions: 0.5,
}
_OF_ANY_CONSTRUCT = _lean, _low_tower, _tower, _even_tower, _shallow
