"""Which checks a function gets, smallest first. The arguments decide that, and never what it does."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Any

from .declarations import TRANSFORMATIONS, Options

DERIVATIVES = "jvp", "grad"
_LOOPS = "vmap", "scan"
_EVERY_SUBSET = 5  # arguments, above which `vmap` gets only each alone, each left out, and all


@dataclass(frozen=True)
class Signature:
    """The arguments that hold something to trace, by name."""

    traced: Sequence[str]
    differentiable: Sequence[str]
    ranks: Mapping[str, int] = field(default_factory=dict)  # the highest among the leaves of each


@dataclass(frozen=True)
class Layer:
    kind: str
    chosen: tuple[str, ...] = ()  # the arguments that it maps, scans or differentiates
    closed: tuple[str, ...] = ()  # those that it closes over and could have passed
    axis: int = 0  # -1 for the last, which a leaf of too few axes gets too

    def __str__(self) -> str:
        closed = [f"closes over {','.join(self.closed)}"] if self.closed else []
        axis = {0: "", -1: "last axis"}.get(self.axis, f"axis {self.axis}")
        details = "; ".join(filter(None, [",".join(self.chosen), *closed, axis]))
        return f"{self.kind}({details})" if details else self.kind


@dataclass(frozen=True)
class Step:
    """One check: a composition, outermost layer first, or the `topic` of another."""

    layers: tuple[Layer, ...] = ()
    topic: str = ""

    def __str__(self) -> str:
        return " under ".join(filter(None, [self.topic, " > ".join(map(str, self.layers))]))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Step:
        layers = (Layer(x["kind"], tuple(x["chosen"]), tuple(x["closed"]), x["axis"]) for x in data["layers"])
        return cls(tuple(layers), data["topic"])

    @property
    def order(self) -> int:
        return sum(layer.kind in DERIVATIVES for layer in self.layers)

    def holds(self, other: Step) -> bool:
        """Whether the transformations of `other` are among these, in their order."""
        kinds = (layer.kind for layer in self.layers)
        topics = (self.topic, "") if self.topic in (POINTS, ACCURACY) else (self.topic,)
        return other.topic in topics and all(layer.kind in kinds for layer in other.layers)

    def smaller(self) -> list[Step]:
        rest = (self.layers[:i] + self.layers[i + 1 :] for i in range(len(self.layers)))
        return [replace(self, layers=layers) for layers in rest if layers or self.topic == STATE.topic]


EXAMPLE, PYTREES, LEAKS, ARGUMENTS, STATE = (
    Step(topic=topic) for topic in ("example", "pytrees", "leaks", "arguments", "state")
)
PRIMAL, POINTS, ACCURACY, PROGRAMS = "primal", "points", "accuracy", "programs"


def steps(signature: Signature, options: Options) -> list[Step]:
    """Those that every function gets."""
    fed_back = [replace(STATE, layers=(Layer(kind),)) for kind in TRANSFORMATIONS if kind not in DERIVATIVES]
    found = [EXAMPLE, PYTREES, LEAKS, ARGUMENTS, *([STATE, *fed_back] if options.state else [])]
    found += [Step((layer,)) for layer in _single(signature)]
    found += [Step((_whole(kind, signature),), PRIMAL) for kind in _kinds(signature) if kind in DERIVATIVES]
    if signature.differentiable:
        found += [Step((_whole(kind, signature),), POINTS) for kind in (*DERIVATIVES, "vmap")]
        found += [Step((_whole(kind, signature),), ACCURACY) for kind in DERIVATIVES]
    found += _pairs(signature)
    return [step for step in dict.fromkeys(found) if _is_wanted(step, options)]


def _is_wanted(step: Step, options: Options) -> bool:
    words = {step.topic, *(layer.kind for layer in step.layers), "second-order" if step.order > 1 else ""}
    return words.isdisjoint(options.skip)


def _kinds(signature: Signature) -> list[str]:
    return [kind for kind in TRANSFORMATIONS if signature.differentiable or kind not in DERIVATIVES]


def _whole(kind: str, signature: Signature) -> Layer:
    """With every argument passed, and mapped or differentiated if it can be."""
    chosen = signature.differentiable if kind in DERIVATIVES else signature.traced if kind in _LOOPS else ()
    return Layer(kind, tuple(chosen))


def _single(signature: Signature) -> Iterator[Layer]:
    names = tuple(signature.traced)
    for kind in _kinds(signature):
        yield (whole := _whole(kind, signature))
        if kind in DERIVATIVES:
            yield from (Layer(kind, (name,)) for name in signature.differentiable)
        elif kind in _LOOPS:
            yield Layer(kind, names[:1])
            yield Layer(kind, names[:1], closed=names[1:])
        else:
            yield Layer(kind, closed=names)
        if kind == "vmap":
            sizes = range(1, len(names)) if len(names) <= _EVERY_SUBSET else (1, len(names) - 1)
            yield from (Layer(kind, subset) for size in sizes for subset in combinations(names, size))
            yield replace(whole, axis=-1)
            yield from _other_axes(signature)


def _other_axes(signature: Signature) -> Iterator[Layer]:
    """Each argument alone on each of its axes, and all together on each middle one."""
    ranks = {name: signature.ranks.get(name, 0) for name in signature.traced}
    for axis in range(1, max(ranks.values())):
        yield Layer("vmap", tuple(ranks), axis=axis)
    for name, rank in ranks.items():
        yield from (Layer("vmap", (name,), axis=axis) for axis in [*range(1, rank), *([-1] if rank else [])])


def _pairs(signature: Signature) -> Iterator[Step]:
    """Those in which a function's own rules meet: a derivative with anything, and `vmap` with loops."""
    rng = random.Random(0)
    for kinds in sorted(product(_kinds(signature), repeat=2), key=lambda pair: len({*pair} - {*DERIVATIVES})):
        has_derivative = not {*kinds}.isdisjoint(DERIVATIVES)
        if has_derivative or (kinds[0] == "vmap" and kinds[1] in _LOOPS):
            yield Step(tuple(_whole(kind, signature) for kind in kinds))
        if has_derivative and ("vmap" in kinds or kinds == ("grad", "scan")):  # and for only some arguments
            yield Step(tuple(_draw(kind, signature, rng) for kind in kinds))
    # A vector has no middle axis, until another `vmap` has given it one more.
    if 1 in signature.ranks.values():
        vectors = tuple(name for name, rank in signature.ranks.items() if rank)
        yield Step((Layer("vmap", vectors, axis=1), Layer("vmap", vectors, axis=-1)))
    if rank := max((signature.ranks.get(name, 0) for name in signature.differentiable), default=0):
        yield Step(
            (_whole("grad", signature), replace(_whole("vmap", signature), axis=1 if rank > 1 else -1))
        )


def _draw(kind: str, signature: Signature, rng: random.Random) -> Layer:
    names = _whole(kind, signature).chosen
    taken = rng.sample(names, rng.randint(1, len(names))) if names else []
    others = [name for name in signature.traced if name not in taken and kind not in DERIVATIVES]
    closed = tuple(name for name in others if rng.random() < 0.5)
    return Layer(kind, tuple(name for name in names if name in taken), closed)
