"""The contexts that the sweep puts one call in, the simplest first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product

from msgspec import structs

from transfuzz.calls import enumeration
from transfuzz.calls.call import Call, Point
from transfuzz.calls.context import Context, Layer
from transfuzz.ops.operands import DOMAINS
from transfuzz.ops.rows import Fact
from transfuzz.ops.variants import Depth, Drawn
from transfuzz.oracle.call_test import NUMBER, CallTest

TRANSFORMATIONS = "jit", "vmap", "jvp", "grad"
PAIRS = [(a, b) for a, b in product(TRANSFORMATIONS, repeat=2) if (a, b) != ("jit", "jit")]
PAIRS.append(("grad", "checkpoint"))
_MOST_ROUNDS = 200
HEAVY = 150  # equations; such a call takes seconds in each context, so it gets few


def tests(drawn: Drawn, call: Call) -> Iterator[CallTest]:
    """`call` is that of `drawn`, with the types that JAX has given it."""
    if drawn.variant.depth is Depth.POINTS:
        yield from _at_points(call, iterates=Fact.ITERATES in drawn.variant.row.facts)
        return
    for context in dict.fromkeys(_on_axes(each, call) for each in _contexts(call, drawn.variant.depth)):
        maps = [layer for layer in context.layers if layer.kind == "vmap"]
        operands = tuple(
            drawn.operand(each.name, [x.axis_of(each.name) for x in maps if each.name in x.chosen])
            for each in call.operands
        )
        yield CallTest(structs.replace(call, operands=operands), context)


def _contexts(call: Call, depth: Depth) -> Iterator[Context]:
    ranks = {each.name: len(each.shape) for each in call.operands}
    staggered = {name: rank - i % (rank + 1) for i, (name, rank) in enumerate(ranks.items())}
    floats = [each.name for each in call.operands if each.is_inexact]
    signature, is_deep = enumeration.Signature(list(ranks), floats, ranks, staggered), depth is Depth.PAIRS
    yield Context()
    if depth is Depth.PLAIN:
        return
    is_default = all(each.dtype in ("float32", "int32", "uint32", "bool") for each in call.operands)
    if call.size > HEAVY or depth is Depth.BRIEF:
        towers: list[tuple[str, ...]] = [("jit",)] * (is_default and not is_deep)
        towers += [("vmap",), ("jvp",)] * (call.size <= HEAVY or is_deep)
        towers += [("grad",)] * (call.size <= HEAVY or is_default or is_deep) + [("grad", "grad")] * is_deep
        yield from (signature.wholly(*kinds) for kinds in towers if signature.allows(*kinds))
        return
    jacobians = () if any("complex" in dtype for dtype in call.gives) else ("jacfwd", "jacrev")
    usual = signature.whole("vmap")
    for kind in ("vmap", "jvp", "grad", *jacobians):
        layers = (each.layers[0] for each in enumeration.singles(signature, [kind]))
        # The usual `vmap` has each operand on another axis, and so stands for all on one inner axis.
        wanted = (x for x in layers if x == usual or len(x.chosen) == 1 or not x.axes)
        yield from map(Context.of, sorted(wanted, key=lambda layer: len(layer.chosen)))
    yield from enumeration.pairs(signature, PAIRS if is_deep else [("grad", "vmap")])


def _on_axes(context: Context, call: Call) -> Context:
    """With each `vmap` on an axis that its operand has, counted from the front."""
    ranks, layers = {each.name: len(each.shape) for each in call.operands}, list[Layer]()
    for layer in reversed(context.layers):
        if layer.kind == "vmap":
            axes = tuple(min(layer.axis_of(name), ranks[name]) % (ranks[name] + 1) for name in layer.chosen)
            layer = replace(layer, axes=axes if any(axes) else (), closed=())
            ranks |= {name: ranks[name] + 1 for name in layer.chosen}
        layers.insert(0, layer)
    return Context(tuple(layers))


def _at_points(call: Call, *, iterates: bool) -> Iterator[CallTest]:
    is_real = not any("complex" in dtype for dtype in call.gives)
    reverse = "grad" if call.rank == 0 else "jacrev"
    towers = [(), ("jacfwd",), *([(reverse,), (reverse, reverse)] if is_real else [])]
    towers = towers[:1] + towers[1:3][-1:] if call.size > HEAVY else towers
    for i, operand in enumerate(call.operands):
        domain, name = DOMAINS[operand.name], NUMBER if operand.shape else operand.name
        elements = (Point(i, value, is_factor=False) for value in domain.special_elements)
        factors = (Point(i, value, is_factor=True) for value in domain.special_factors if operand.shape)
        points = [each for each in chain(elements, factors) if abs(each.value) < _MOST_ROUNDS or not iterates]
        for kinds in towers:
            context = Context(tuple(Layer(kind, (name,)) for kind in kinds))
            yield from (CallTest(call, context, point) for point in points)
