"""The trials of one call, the simplest first."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from msgspec import structs

from transfuzz.catalogue import peculiar
from transfuzz.catalogue.operands import DOMAINS
from transfuzz.program.trial import Call, Layer, Point, Trial
from transfuzz.sweep.calls import Depth, Drawn

TRANSFORMATIONS = "jit", "vmap", "jvp", "grad"
PAIRS = [pair for pair in product(TRANSFORMATIONS, repeat=2) if pair != ("jit", "jit")] + [
    ("grad", "checkpoint")
]
_MOST_ROUNDS = 200
_HEAVY = 150  # equations; such a call takes seconds for each trial, so it gets few


def trials(drawn: Drawn, call: Call) -> Iterator[Trial]:
    """`call` is that of `drawn`, with the types that JAX has given it."""
    if drawn.setting.depth is Depth.POINTS:
        yield from _at_points(call)
        return
    for layers in _towers(call, drawn.setting.depth):
        operands = tuple(
            drawn.operand(each.name, [x.axes[i] for x in layers if x.axes and x.axes[i] is not None])  # type: ignore[misc]
            for i, each in enumerate(call.operands)
        )
        yield Trial(structs.replace(call, operands=operands), tuple(layers))


def _towers(call: Call, depth: Depth) -> Iterator[list[Layer]]:
    ranks = [len(each.shape) for each in call.operands]
    floats = tuple(i for i, each in enumerate(call.operands) if each.is_inexact)
    staggered = tuple(rank - i % (rank + 1) for i, rank in enumerate(ranks))
    usual = {"jit": Layer("jit"), "vmap": Layer("vmap", staggered)}
    usual |= {keyword: Layer(keyword, wrt=floats) for keyword in ("jvp", "grad") if floats}
    yield []
    is_default = all(each.dtype in ("float32", "int32", "uint32", "bool") for each in call.operands)
    if call.size > _HEAVY:
        towers = [("vmap",), ("jvp",), ("grad",), ("grad", "grad")] if depth is Depth.PAIRS else []
        for tower in towers or [("jit",), ("grad",)] * is_default:
            if usual.keys() >= {*tower}:
                yield [usual[keyword] for keyword in tower]
        return
    if depth is Depth.BRIEF:
        yield from ([layer] for layer in usual.values() if layer.keyword != "jit" or is_default)
        return
    yield from ([Layer("vmap", axes)] for axes in dict.fromkeys([*_batchings(ranks), staggered]))
    yield from ([Layer(keyword, wrt=wrt)] for keyword in ("jvp", "grad") for wrt in _subsets(floats))
    if floats and not any("complex" in dtype for dtype in call.gives):
        yield from ([Layer(keyword, wrt=floats[-1:])] for keyword in ("jacfwd", "jacrev"))
    for outer, inner in PAIRS if depth is Depth.PAIRS else [("grad", "vmap")]:
        if inner == "checkpoint" and floats:
            yield [usual[outer], Layer(inner)]
        elif outer in usual and inner in usual:
            leading = Layer("vmap", (0, *[None] * (len(ranks) - 1)))
            yield [leading if outer == inner == "vmap" else usual[outer], usual[inner]]
    if floats and len(ranks) > 1:  # what is perturbed need not be what is batched
        last = Layer("vmap", (*[None] * (len(ranks) - 1), 0))
        yield from ([usual["grad"], last], [last, usual["grad"]])


def _batchings(ranks: Sequence[int]) -> Iterator[tuple[int | None, ...]]:
    """Each operand alone along each of its axes, and then each set of them along the first."""
    everyone = range(len(ranks))
    for mapped, rank in enumerate(ranks):
        yield from (tuple(axis if i == mapped else None for i in everyone) for axis in range(rank + 1))
    yield from (tuple(0 if i in subset else None for i in everyone) for subset in _subsets(everyone))


def _subsets(items: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return (subset for size in range(1, len(items) + 1) for subset in combinations(items, size))


def _at_points(call: Call) -> Iterator[Trial]:
    is_real = not any("complex" in dtype for dtype in call.gives)
    forward, reverse = Layer("jacfwd", wrt=(0,)), Layer("grad" if call.rank == 0 else "jacrev", wrt=(0,))
    towers = [(), (forward,), *([(reverse,), (reverse, reverse)] if is_real else [])]
    towers = towers[:1] + towers[1:3][-1:] if call.size > _HEAVY else towers
    for i, operand in enumerate(call.operands):
        domain = DOMAINS[operand.name]
        points = [Point(i, value, is_factor=False) for value in domain.special_elements]
        points += [Point(i, value, is_factor=True) for value in domain.special_factors if operand.shape]
        points = [
            each for each in points if abs(each.value) < _MOST_ROUNDS or call.op not in peculiar.ITERATES
        ]
        yield from (Trial(call, layers, point) for layers in towers for point in points)
