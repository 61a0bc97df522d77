"""The contexts that a function can be put in. Its arguments decide them, and never what it does."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from .context import DERIVATIVES, LOOPS, Context, Layer

_EVERY_SUBSET = 5  # arguments, above which `vmap` gets only each alone, each left out, and all


@dataclass(frozen=True)
class Signature:
    """The arguments that hold something to trace, by name."""

    traced: Sequence[str]
    differentiable: Sequence[str]
    ranks: Mapping[str, int]  # the highest among the leaves of each
    usual_axes: Mapping[str, int] = field(default_factory=dict)  # on which each is mapped, if not the first
    switches: Sequence[str] = ()  # the static booleans

    def allows(self, *kinds: str) -> bool:
        return bool(self.differentiable) or {*kinds}.isdisjoint(DERIVATIVES)

    def whole(self, kind: str) -> Layer:
        """With every argument passed, and mapped or differentiated if it can be."""
        chosen = self.differentiable if kind in DERIVATIVES else self.traced if kind in LOOPS else ()
        axes = tuple(self.usual_axes.get(name, 0) for name in chosen if kind == "vmap")
        return Layer(kind, tuple(chosen), axes=axes if any(axes) else ())

    def wholly(self, *kinds: str) -> Context:
        return Context(tuple(map(self.whole, kinds)))


def singles(signature: Signature, kinds: Iterable[str]) -> Iterator[Context]:
    """Each transformation, in each way in which it can take the arguments."""
    for kind in filter(signature.allows, kinds):
        yield from map(Context.of, dict.fromkeys(_ways(kind, signature)))


def pairs(signature: Signature, kinds: Iterable[tuple[str, str]]) -> Iterator[Context]:
    """Each pair, outermost first. What is perturbed need not be what is batched, so some come twice."""
    rng = random.Random(0)
    for pair in (pair for pair in kinds if signature.allows(*pair)):
        yield signature.wholly(*pair)
        if not {*pair}.isdisjoint(DERIVATIVES) and ("vmap" in pair or pair == ("grad", "scan")):
            yield Context(tuple(_draw(kind, signature, rng) for kind in pair))


def minibatches(signature: Signature) -> Iterator[Context]:
    """The gradient by one argument that all examples share, around a `vmap` of the others."""
    for shared in signature.differentiable[:_EVERY_SUBSET]:
        if others := tuple(name for name in signature.traced if name != shared):
            yield Context.of(Layer("grad", (shared,)), Layer("vmap", others))


def on_inner_axes(signature: Signature) -> Iterator[Context]:
    """Pairs whose `vmap` is not along the first axis."""
    # A vector has no middle axis, until another `vmap` has given it one more.
    if 1 in signature.ranks.values():
        vectors = Layer("vmap", tuple(name for name, rank in signature.ranks.items() if rank))
        yield Context.of(vectors.on_axis(1), vectors.on_axis(-1))
    if rank := max((signature.ranks[name] for name in signature.differentiable), default=0):
        yield Context.of(signature.whole("grad"), signature.whole("vmap").on_axis(1 if rank > 1 else -1))


def _ways(kind: str, signature: Signature) -> Iterator[Layer]:
    names = tuple(signature.traced)
    if kind in ("jacfwd", "jacrev"):
        yield Layer(kind, tuple(signature.differentiable[-1:]))
        return
    yield signature.whole(kind)
    if kind in DERIVATIVES:
        yield from (Layer(kind, (name,)) for name in signature.differentiable)
    elif kind in LOOPS:
        yield Layer(kind, names[:1])
        yield Layer(kind, names[:1], closed=names[1:])
    else:
        yield Layer(kind, closed=names)
    if kind == "vmap":
        sizes = range(1, len(names) + 1) if len(names) <= _EVERY_SUBSET else (1, len(names) - 1)
        yield from (Layer(kind, subset) for size in sizes for subset in combinations(names, size))
        yield from (
            Layer(kind, names).on_axis(axis) for axis in (-1, *range(1, max(signature.ranks.values())))
        )
        for name, rank in signature.ranks.items():
            yield from (Layer(kind, (name,)).on_axis(axis) for axis in [*range(1, rank), *[-1] * bool(rank)])


def _draw(kind: str, signature: Signature, rng: random.Random) -> Layer:
    names = signature.whole(kind).chosen
    taken = rng.sample(names, rng.randint(1, len(names))) if names else []
    others = [name for name in signature.traced if name not in taken and kind not in DERIVATIVES]
    closed = tuple(name for name in others if rng.random() < 0.5)
    return Layer(kind, tuple(name for name in names if name in taken), closed)
